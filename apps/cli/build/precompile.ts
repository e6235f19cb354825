import { readFileSync, writeFileSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { transformSync } from "esbuild";
import type { Options } from "tsup";
import { cacheFileOf, compileBundle } from "../src/launch/code-cache.js";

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
      setFlagsFromString("--no-lazy");
      // V8 saves the name, and with a name that is a slice, the absolute path it was cut from.
      const script = compileBundle(structuredClone(file));
      // The flags are recorded with the code, and must be those that it will run under.
      setFlagsFromString("--lazy");
      writeFileSync(cacheFileOf(file), script.createCachedData());
    }
  },
};
