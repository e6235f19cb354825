import { rmSync } from "node:fs";
import type { Options } from "tsup";
import { library } from "../../tsup.library.ts";
import { bundledLicenses } from "../../tsup.licenses.ts";
import manifest from "./package.json" with { type: "json" };

rmSync("dist", { recursive: true, force: true });

// The MCP SDK is bundled: as separate files it takes twice as long to load.
const shared: Options = {
  clean: false,
  define: { VERSION: JSON.stringify(manifest.version) },
  esbuildPlugins: [bundledLicenses()],
};

export default [
  { ...library(["src/index.ts", "src/command-line.ts"]), ...shared },
  {
    ...library({ bin: "src/bin.ts", "supervisor-main": "src/supervisor-main.ts" }),
    ...shared,
    noExternal: [/./],
    minifyWhitespace: true,
    minifySyntax: true,
    banner: {
      js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
    },
  },
] satisfies Options[];
