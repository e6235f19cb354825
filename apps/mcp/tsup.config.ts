import type { Options } from "tsup";
import { library } from "../../tsup.library.ts";
import manifest from "./package.json" with { type: "json" };

// The MCP SDK is bundled: as separate files it takes twice as long to load.
const shared: Options = { clean: false, define: { VERSION: JSON.stringify(manifest.version) } };

export default [
  { ...library(), ...shared },
  {
    ...library({ bin: "src/bin.ts", "supervisor-main": "src/supervisor-main.ts" }),
    ...shared,
    noExternal: [/./],
    banner: {
      js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
    },
  },
] satisfies Options[];
