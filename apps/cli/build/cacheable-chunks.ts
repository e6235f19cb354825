import { hash } from "node:crypto";
import { transformSync } from "esbuild";
import type { Options } from "tsup";
import { cacheKeyPrefix } from "../src/code-cache.js";

type Plugin = NonNullable<Options["plugins"]>[number];

/**
 * Prepares each chunk for `src/code-cache.ts`. On Node 20 only CommonJS can be cached, and esbuild
 * splits only ES modules, so the chunks are converted after splitting.
 */
export const cacheableChunks: Plugin = {
  name: "cacheable-chunks",
  renderChunk(esm, { path }) {
    if (!path.endsWith(".js")) return;
    const code = toCommonJs(esm);
    // Code that is loaded from a cache cannot call `import()`.
    if (callsImport(code)) return { code };
    return { code: code + cacheKeyPrefix + hash("sha256", code).slice(0, 12) };
  },
};

function toCommonJs(esm: string): string {
  // Only imports of a literal are rewritten. A user's workflow module needs the real `import()`.
  const code = esm.replace(/\bimport\(("[^"]+")\)/g, "Promise.resolve().then(() => require($1))");
  const ownUrl = 'var ownUrl = require("node:url").pathToFileURL(__filename).href;';
  return transformSync(code, {
    format: "cjs",
    target: "node20",
    minifyWhitespace: true,
    minifySyntax: true,
    define: { "import.meta.url": "ownUrl" },
    banner: `"use strict";${code.includes("import.meta.url") ? ownUrl : ""}`,
  }).code;
}

/** Asks esbuild, because a method named `import` looks like a call in a text search. */
function callsImport(code: string): boolean {
  const print = (isSupported: boolean): string =>
    transformSync(code, { supported: { "dynamic-import": isSupported } }).code;
  return code.includes("import(") && print(true) !== print(false);
}
