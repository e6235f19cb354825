import { git } from "@tasks/runtime";
import { messageOf, WorkError } from "../errors.js";
import { isAgent } from "../executor.js";
import type { CheckedOptions } from "../options.js";
import { defaultBranchOf, IntegrationBranch } from "./integration-branch.js";
import { sharedFolder, type Workspaces } from "./workspace.js";
import { Worktrees } from "./worktrees.js";

/** Decides where attempts work, and throws if they cannot work there. */
export async function chooseWorkspaces(
  options: CheckedOptions,
  notify: (message: string) => void,
): Promise<Workspaces> {
  const { list, executor, concurrency, cwd } = options;
  const asked = options.worktree ?? (options.branch === undefined ? undefined : true);
  const name = options.branch ?? defaultBranchOf(list.settings.list);
  const branch = new IntegrationBranch(cwd, name);

  if (!(asked ?? (isAgent(executor) && concurrency > 1))) {
    if (await branch.isAheadOfCheckout()) {
      notify(`Earlier work is on ${name}, not in this folder. Merge it, or work in worktrees.`);
    }
    return sharedFolder(cwd);
  }

  let subfolder: string;
  try {
    subfolder = await git(cwd, ["rev-parse", "--show-prefix"]);
  } catch (error) {
    if (asked) {
      throw new WorkError("no_repository", `Worktrees need a git repository. ${messageOf(error)}`);
    }
    notify("This is not a git repository, so the agents share one folder.");
    return sharedFolder(cwd);
  }
  await branch.prepare(notify);
  if (await git(cwd, ["--no-optional-locks", "status", "--porcelain"])) {
    notify("The checkout has uncommitted changes. Worktrees start from commits, without them.");
  }
  return new Worktrees(options, branch, subfolder, notify);
}
