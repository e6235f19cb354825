import { existsSync, statSync } from "node:fs";
import path from "node:path";
import { makeFolder } from "../file-store/disk.js";

/**
 * Root keeps its runs on another user's list apart from that user's. The user could not use the
 * files that root made, and sharing root's supervisor would let them run commands as root.
 */
export function findRunsFolder(dir: string, list: string): string {
  const usual = path.join(dir, list, ".runs");
  if (process.geteuid?.() !== 0) return usual;
  const separate = path.join(dir, ".root-runs", list);
  if (existsSync(separate)) return separate;
  let nearest = usual;
  while (!existsSync(nearest)) nearest = path.dirname(nearest);
  return statSync(nearest).uid === 0 ? usual : separate;
}

/**
 * Call it before writing in the data folder other than through a list. If root is the first to use
 * another user's home, the folder is then that user's, and does not lock them out.
 */
export function prepareDataFolder(dir: string): void {
  if (process.geteuid?.() === 0) makeFolder(dir);
}
