import { readFileSync } from "node:fs";
import { Script } from "node:vm";

/** Compiled code suits only the engine that made it. Under another, no file is found. */
export function cacheFileOf(bundle: string): string {
  return `${bundle}.${process.arch}-${process.versions.v8}.cache`;
}

/** A bundle as a function of the CommonJS variables. */
export function compileBundle(file: string, cachedData?: Buffer): Script {
  const source = `(function (module, exports, require, __filename, __dirname) {${readFileSync(file, "utf8")}\n})`;
  return new Script(source, { filename: file, cachedData });
}
