import path from "node:path";
import { readStats } from "./files.js";
import { toFilePath } from "./paths.js";
import type { Repository } from "./repository.js";
import { readStatus } from "./status.js";

/** What has changed in the user's checkout between two times, in milliseconds since 1970. */
export async function findCheckoutChanges(
  { root, gitDir }: Repository,
  since: number,
  until = Infinity,
): Promise<{ files: string[]; hasMovedHead: boolean }> {
  const isNewer = (folder: string, name: string): boolean => {
    const stat = (each: string) => readStats(toFilePath(folder, each));
    // A deleted file shows in its folder's time. File times come from a coarser clock.
    const time = (stat(name) ?? stat(path.dirname(name)))?.ctimeMs ?? 0;
    return time >= since - 10 && time <= until + 10;
  };
  const { changed, untracked } = await readStatus(root);
  return {
    files: [...changed, ...untracked].filter((name) => isNewer(root, name)),
    hasMovedHead: isNewer(gitDir, "logs/HEAD"),
  };
}
