// Lets a test step in before each file operation that changes the disk.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

const operations = [
  "openSync",
  "writeFileSync",
  "writeSync",
  "ftruncateSync",
  "fdatasync",
  "fdatasyncSync",
  "fsyncSync",
  "renameSync",
  "unlinkSync",
  "mkdirSync",
  "rmdirSync",
];

/** Calls `before(name, paths)` ahead of each operation. Returns what undoes this. */
export function interceptWrites(before) {
  const originals = Object.fromEntries(operations.map((name) => [name, fs[name]]));
  const pathOf = new Map();
  let depth = 0;
  for (const name of operations) {
    fs[name] = (...args) => {
      const isRead = name === "openSync" && (args[1] ?? "r") === "r";
      const paths = [pathOf.get(args[0]) ?? args[0], ...(name === "renameSync" ? [args[1]] : [])];
      try {
        if (depth++ === 0 && !isRead) before(name, paths);
        const result = originals[name](...args);
        if (name === "openSync") pathOf.set(result, args[0]);
        return result;
      } catch (error) {
        if (name !== "fdatasync") throw error;
        args[1](error);
      } finally {
        depth--;
      }
    };
  }
  syncBuiltinESMExports();
  return () => {
    Object.assign(fs, originals);
    syncBuiltinESMExports();
  };
}
