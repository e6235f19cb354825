import { hash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { transformSync } from "esbuild";
import type { Options } from "tsup";
import { cacheFileOf, precompilableMark, saveCompiled } from "../src/launch/code-cache.js";

type Plugin = NonNullable<Options["plugins"]>[number];

/** Only Node's own loader gives a file `import()`. A method or a text may look like a call of it. */
function usesImport(code: string): boolean {
  const printed = (isSupported: boolean): string =>
    transformSync(code, { supported: { "dynamic-import": isSupported } }).code;
  return code.includes("import(") && printed(true) !== printed(false);
}

/** Saves each bundle's compiled code beside it, for `loadBundle`. */
export const precompile: Plugin = {
  name: "precompile",
  buildEnd({ writtenFiles }) {
    for (const { name: file } of writtenFiles) {
      const code = readFileSync(file, "utf8");
      if (usesImport(code)) continue;
      const source = code + precompilableMark(hash("sha256", code).slice(0, 12));
      writeFileSync(file, source);
      // V8 saves the name, and with a name that is a slice, the absolute path it was cut from.
      saveCompiled(structuredClone(file), source, cacheFileOf(file, source) as string);
    }
  },
};
