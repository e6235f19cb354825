import { appendFileSync, readFileSync } from "node:fs";
import { transformSync } from "esbuild";
import type { Options } from "tsup";
import manifest from "../package.json" with { type: "json" };
import { precompilable, saveCompiled } from "../src/launch/code-cache.js";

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
      if (usesImport(readFileSync(file, "utf8"))) continue;
      appendFileSync(file, precompilable);
      // V8 saves the name, and with a name that is a slice, the absolute path it was cut from.
      saveCompiled(structuredClone(file), manifest.version);
    }
  },
};
