import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { cacheFileOf, compileBundle } from "./code-cache.js";

/** Requires a file of `dist`, with the code that the build compiled for it if there is any. */
export function loadBundle(name: string): unknown {
  const file = path.join(__dirname, name);
  const loaded = require.cache[file];
  if (loaded) return loaded.exports;
  if (!existsSync(cacheFileOf(file))) return require(file);

  const bundle = { exports: {}, loaded: true };
  require.cache[file] = bundle as NodeJS.Module;
  const requireFromBundle = (id: string): unknown =>
    id.startsWith("./") ? loadBundle(id) : require(id);
  const evaluate = compileBundle(file, readFileSync(cacheFileOf(file))).runInThisContext();
  evaluate(bundle, bundle.exports, requireFromBundle, file, __dirname);
  return bundle.exports;
}
