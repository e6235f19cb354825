import { accessSync, constants, existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { cacheFileOf, compileBundle, precompilable, saveCompiled } from "./code-cache.js";

declare const VERSION: string;

/** Requires a file of `dist`, with its compiled code if that is there or can be put there. */
export function loadBundle(name: string): unknown {
  const file = path.join(__dirname, name);
  const loaded = require.cache[file];
  if (loaded) return loaded.exports;
  const cache = cacheFileOf(file, VERSION);
  if (!existsSync(cache) && !tryToPrecompile(file)) return require(file);

  const bundle = { exports: {}, loaded: true };
  require.cache[file] = bundle as NodeJS.Module;
  const requireFromBundle = (id: string): unknown =>
    id.startsWith("./") ? loadBundle(id) : require(id);
  const evaluate = compileBundle(file, readFileSync(cache)).runInThisContext();
  evaluate(bundle, bundle.exports, requireFromBundle, file, __dirname);
  return bundle.exports;
}

/** An installed copy has no compiled code until it first runs, and none if its folder is read-only. */
function tryToPrecompile(file: string): boolean {
  try {
    accessSync(__dirname, constants.W_OK);
    if (!readFileSync(file, "utf8").endsWith(precompilable)) return false;
    saveCompiled(file, VERSION);
    return true;
  } catch {
    return false;
  }
}
