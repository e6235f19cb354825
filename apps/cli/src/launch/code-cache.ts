import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { Script } from "node:vm";

/** Ends a bundle that calls no `import()`, which only Node's own loader can give it. */
export const precompilable = "\n// precompilable\n";

/** Compiled code suits only the engine and the source that made it. For another, no file is found. */
export function cacheFileOf(bundle: string, version: string): string {
  return `${bundle}.${version}-${process.arch}-${process.versions.v8}.cache`;
}

/** A bundle as a function of the CommonJS variables. */
export function compileBundle(file: string, cachedData?: Buffer): Script {
  const source = `(function (module, exports, require, __filename, __dirname) {${readFileSync(file, "utf8")}\n})`;
  return new Script(source, { filename: file, cachedData });
}

/** Compiles every function of a bundle, and saves the code beside it. */
export function saveCompiled(bundle: string, version: string): void {
  const { setFlagsFromString } = process.getBuiltinModule("node:v8");
  const cache = cacheFileOf(bundle, version);
  const temporary = `${bundle}.${process.pid}.cache`;
  setFlagsFromString("--no-lazy");
  const script = compileBundle(bundle);
  // The flags are recorded with the code, and must be those that it will run under.
  setFlagsFromString("--lazy");
  try {
    // V8 does not notice every kind of damage, so the file appears whole or not at all.
    writeFileSync(temporary, script.createCachedData(), { flush: true });
    renameSync(temporary, cache);
  } finally {
    rmSync(temporary, { force: true });
  }
}
