import { chmodSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { Script } from "node:vm";

const mark = "\n// precompilable ";

/** Ends a bundle that calls no `import()`, which only Node's own loader can give it. */
export function precompilableMark(hash: string): string {
  return mark + hash;
}

/** Compiled code suits only the build and the engine that made it. Undefined for an unmarked bundle. */
export function cacheFileOf(bundle: string, source: string): string | undefined {
  const lastLine = source.slice(source.lastIndexOf("\n"));
  if (!lastLine.startsWith(mark)) return undefined;
  return `${bundle}.${lastLine.slice(mark.length)}-${process.arch}-${process.versions.v8}.cache`;
}

/** A bundle as a function of the CommonJS variables. */
export function compileBundle(bundle: string, source: string, cachedData?: Buffer): Script {
  const wrapped = `(function (module, exports, require, __filename, __dirname) {${source}\n})`;
  return new Script(wrapped, { filename: bundle, cachedData });
}

/** Compiles every function of a bundle, and saves the code for whoever can read the bundle. */
export function saveCompiled(bundle: string, source: string, cache: string): void {
  const { setFlagsFromString } = process.getBuiltinModule("node:v8");
  const temporary = `${bundle}.${process.pid}.cache`;
  setFlagsFromString("--no-lazy");
  const script = compileBundle(bundle, source);
  // The flags are recorded with the code, and must be those that it will run under.
  setFlagsFromString("--lazy");
  try {
    // V8 does not notice every kind of damage, so the file appears whole or not at all.
    writeFileSync(temporary, script.createCachedData(), { flush: true });
    chmodSync(temporary, statSync(bundle).mode & 0o644);
    renameSync(temporary, cache);
  } finally {
    rmSync(temporary, { force: true });
  }
}
