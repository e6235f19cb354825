import type { Repository } from "../repository.js";
import { splitOutput } from "../run-git.js";

export const pinPrefix = "refs/tasks/workspaces/";

/**
 * Deletes the pins and kept branches whose commit is gone. `git gc --prune=now` can take a commit
 * just before its ref is made, and that ref then fails every fetch and gc in the repository.
 */
export async function dropDanglingRefs(repository: Repository): Promise<void> {
  const output = await repository.git(["for-each-ref", "--format=%(objectname) %(refname)"]);
  const own = splitOutput(output).flatMap((line) => {
    const [commit = "", ref = ""] = line.split(" ");
    const isKept = new RegExp(`^refs/heads/.+-\\d+-${commit.slice(0, 8)}$`).test(ref);
    return isKept || ref.startsWith(pinPrefix) ? { commit, ref } : [];
  });
  const existing = await repository.filterExisting(own.map(({ commit }) => commit));
  for (const { commit, ref } of own)
    if (!existing.has(commit)) await repository.git(["update-ref", "-d", ref, commit]);
}
