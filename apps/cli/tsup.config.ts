import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import type { Options } from "tsup";
import { bundledLicenses } from "../../tsup.licenses.ts";
import { asCommonJs } from "./build/common-js.js";
import { lightLocking } from "./build/light-locking.js";
import { onlyQuickCommands } from "./build/only-quick-commands.js";
import { precompile } from "./build/precompile.js";
import manifest from "./package.json" with { type: "json" };

/** Programs that are started by path. Each becomes `dist/NAME.js`. */
const programs = {
  "supervisor-main": "src/runs/supervisor-main.ts",
};

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
writeFileSync("dist/package.json", '{ "type": "commonjs" }\n');

const bundled = {
  format: "esm",
  target: "node20",
  removeNodeProtocol: false,
  define: { VERSION: JSON.stringify(manifest.version) },
  plugins: [asCommonJs, precompile],
  esbuildPlugins: [lightLocking, bundledLicenses()],
} satisfies Options;

export default [
  {
    ...bundled,
    entry: { bin: "src/bin.ts" },
    format: "cjs",
    outExtension: () => ({ js: ".js" }),
    plugins: [],
  },
  {
    ...bundled,
    entry: { quick: "src/framework/main.ts" },
    splitting: false,
    esbuildPlugins: [lightLocking, onlyQuickCommands],
  },
  { ...bundled, entry: { full: "src/framework/main.ts", ...programs } },
] satisfies Options[];
