import type { Options } from "tsup";
import manifest from "./package.json" with { type: "json" };

/** Programs that are started by path. Each becomes `dist/NAME.js`. */
const programs = {
  bin: "src/bin.ts",
  "supervisor-main": "src/runs/supervisor-main.ts",
};

export default {
  entry: programs,
  format: "esm",
  target: "node20",
  removeNodeProtocol: false,
  clean: true,
  define: { VERSION: JSON.stringify(manifest.version) },
  banner: {
    js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
  },
} satisfies Options;
