import type { Options } from "tsup";
import { library } from "../../tsup.library.ts";
import { bundledLicenses } from "../../tsup.licenses.ts";
import manifest from "./package.json" with { type: "json" };

type Plugin = NonNullable<Options["esbuildPlugins"]>[number];

/** The SDK loads Ajv to check what clients answer to elicitations. This server asks for none. */
const withoutAjv: Plugin = {
  name: "without-ajv",
  setup(build) {
    const namespace = "without-ajv";
    const contents =
      "export const { process } = globalThis; export class DefaultJsonSchemaValidator {}";
    build.onResolve({ filter: /^@modelcontextprotocol\/server\/_shims$/ }, ({ path }) => ({
      path,
      namespace,
    }));
    build.onLoad({ filter: /./, namespace }, () => ({ contents }));
  },
};

// The MCP SDK is bundled: as separate files it takes twice as long to load.
const shared: Options = {
  clean: false,
  define: { VERSION: JSON.stringify(manifest.version) },
  esbuildPlugins: [withoutAjv, bundledLicenses()],
};

export default [
  { ...library(), ...shared },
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
