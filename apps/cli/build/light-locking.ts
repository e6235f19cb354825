import type { Plugin } from "esbuild";

/** What proper-lockfile loads and has no use for here. Each costs every write milliseconds. */
const standIns = [
  // Core hands it a file system of its own.
  { name: "graceful-fs", importer: "proper-lockfile", contents: 'module.exports = require("fs");' },
  // One check that proper-lockfile passes a function, for which Node sets up streams and stderr.
  { name: "assert", importer: "signal-exit", contents: "exports.equal = () => {};" },
];

export const lightLocking: Plugin = {
  name: "light-locking",
  setup(build) {
    for (const { name, importer, contents } of standIns) {
      build.onResolve({ filter: new RegExp(`^${name}$`) }, (request) =>
        request.importer.includes(importer) ? { path: name, namespace: name } : undefined,
      );
      build.onLoad({ filter: /./, namespace: name }, () => ({ contents }));
    }
  },
};
