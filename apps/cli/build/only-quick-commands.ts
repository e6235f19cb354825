import path from "node:path";
import type { Plugin } from "esbuild";
import { quickCommands } from "../src/launch/quick-commands.js";

/** Leaves out what the command line loads on demand, other than the quick commands. */
export const onlyQuickCommands: Plugin = {
  name: "only-quick-commands",
  setup(build) {
    build.onResolve({ filter: /./ }, ({ kind, importer, path: specifier }) => {
      if (kind !== "dynamic-import" || !importer.startsWith(path.resolve("src"))) return;
      const command = /^\.\/commands\/(.+)\.js$/.exec(specifier)?.[1] ?? "";
      return quickCommands.has(command) ? undefined : { external: true };
    });
  },
};
