import { existsSync, statSync } from "node:fs";
import path from "node:path";

/**
 * Root keeps its runs on another user's list apart from that user's. The user could not use the
 * files that root made, and sharing root's supervisor would let them run commands as root.
 */
export function findRunsFolder(dir: string, list: string): string {
  const usual = path.join(dir, list, ".runs");
  if (process.geteuid?.() !== 0) return usual;
  const separate = path.join(dir, ".root-runs", list);
  if (existsSync(separate)) return separate;
  const nearest = [usual, path.dirname(usual), dir].find((each) => existsSync(each));
  return nearest && statSync(nearest).uid !== 0 ? separate : usual;
}
