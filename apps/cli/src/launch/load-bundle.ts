import { accessSync, constants, existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { cacheFileOf, compileBundle, saveCompiled } from "./code-cache.js";

/** Requires a file of `dist`, with its compiled code if that is there or can be put there. */
export function loadBundle(name: string): unknown {
  const file = path.join(__dirname, name);
  const loaded = require.cache[file];
  if (loaded) return loaded.exports;
  const source = readFileSync(file, "utf8");
  const compiled = compiledCodeOf(file, source);
  if (!compiled) return require(file);

  const bundle = { exports: {}, loaded: true };
  require.cache[file] = bundle as NodeJS.Module;
  const requireFromBundle = (id: string): unknown =>
    id.startsWith("./") ? loadBundle(id) : require(id);
  const evaluate = compileBundle(file, source, compiled).runInThisContext();
  evaluate(bundle, bundle.exports, requireFromBundle, file, __dirname);
  return bundle.exports;
}

/** An installed copy has none until it first runs, and none if its folder is read-only. */
function compiledCodeOf(file: string, source: string): Buffer | undefined {
  const cache = cacheFileOf(file, source);
  if (!cache) return undefined;
  try {
    if (!existsSync(cache)) {
      accessSync(__dirname, constants.W_OK);
      saveCompiled(file, source, cache);
    }
    return readFileSync(cache);
  } catch {
    return undefined;
  }
}
