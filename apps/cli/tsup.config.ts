import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createConfigSchema } from "@tasks/project";
import type { Options } from "tsup";
import { bundledLicenses } from "../../tsup.licenses.ts";
import { cacheableChunks } from "./build/cacheable-chunks.js";
import { leanLocking } from "./build/lean-locking.js";
import manifest from "./package.json" with { type: "json" };

/** Programs that are started by path. Each becomes `dist/NAME.js`. */
const programs = {
  "supervisor-main": "src/runs/supervisor-main.ts",
};

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
writeFileSync("dist/package.json", '{ "type": "commonjs" }\n');
writeFileSync(
  "dist/tasks.config.schema.json",
  `${JSON.stringify(createConfigSchema(), null, 2)}\n`,
);

const shared = { target: "node20", removeNodeProtocol: false } satisfies Options;

export default [
  { ...shared, entry: { bin: "src/bin.ts" }, format: "cjs", outExtension: () => ({ js: ".js" }) },
  {
    ...shared,
    entry: { main: "src/framework/main.ts", ...programs },
    format: "esm",
    define: { VERSION: JSON.stringify(manifest.version) },
    plugins: [cacheableChunks],
    esbuildPlugins: [leanLocking, bundledLicenses()],
  },
] satisfies Options[];
