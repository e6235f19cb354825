import type { Plugin } from "esbuild";

/** Modules that proper-lockfile imports and does not need here. They make Node load its streams. */
const replacements = [
  // Core passes its own file system functions.
  { name: "graceful-fs", importer: "proper-lockfile", contents: 'module.exports = require("fs");' },
  // It is used once, to check that the exit handler is a function.
  { name: "assert", importer: "signal-exit", contents: "exports.equal = () => {};" },
];

/** Leaves those modules out of the bundle, since every command that writes would load them. */
export const leanLocking: Plugin = {
  name: "lean-locking",
  setup(build) {
    for (const { name, importer, contents } of replacements) {
      build.onResolve({ filter: new RegExp(`^${name}$`) }, (request) =>
        request.importer.includes(`node_modules/${importer}/`)
          ? { path: name, namespace: name }
          : undefined,
      );
      build.onLoad({ filter: /./, namespace: name }, () => ({ contents }));
    }
  },
};
