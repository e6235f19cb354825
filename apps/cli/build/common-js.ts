import { transform } from "esbuild";
import type { Options } from "tsup";

type Plugin = NonNullable<Options["plugins"]>[number];

const lazyImport = /\bimport\(("[^"]+")\)/g;

/** esbuild splits only ES modules, but Node starts CommonJS sooner. This converts each chunk. */
export const asCommonJs: Plugin = {
  name: "as-common-js",
  async renderChunk(code, { path }) {
    if (!path.endsWith(".js")) return;
    const ownUrl = 'var ownUrl = require("node:url").pathToFileURL(__filename).href;';
    const converted = await transform(
      code.replace(lazyImport, "Promise.resolve().then(() => require($1))"),
      {
        format: "cjs",
        target: "node20",
        minifyWhitespace: true,
        minifySyntax: true,
        define: { "import.meta.url": "ownUrl" },
        banner: `"use strict";${code.includes("import.meta.url") ? ownUrl : ""}`,
      },
    );
    return { code: converted.code };
  },
};
