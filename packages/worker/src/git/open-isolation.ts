import { Repository, readStatus } from "@tasks/git";
import type { Isolation } from "../context.js";
import { getMessage, WorkError } from "../errors.js";
import { isAgent, isReadOnly } from "../executors/executor.js";
import type { Locks } from "../lock.js";
import { createQueueBackend } from "../merge-queue/backend.js";
import { MergeQueue } from "../merge-queue/merge-queue.js";
import { type CheckedOptions, findWorkspaceOption, listProfiles } from "../options.js";
import { getDefaultBranchName, IntegrationBranch } from "./integration-branch.js";
import { Remote } from "./remote.js";
import { syncBranch } from "./sync-branch.js";
import { listIncludedFiles, WorkspacePool } from "./workspace-pool.js";

/** Decides where tasks work, and throws if they cannot work there. */
export async function openIsolation(
  options: CheckedOptions,
  locks: Locks,
  signal: AbortSignal,
  notify: (message: string) => void,
): Promise<{ repository?: Repository; isolation?: Isolation }> {
  const { list, runtime, cwd, checkJobs, batch } = options;
  const asked = options.worktree ?? (findWorkspaceOption(options) ? true : undefined);
  const isWanted = asked ?? needsWorkspaces(options);
  const name = options.branch ?? getDefaultBranchName(list.settings.list);
  if (!Repository.exists(cwd)) {
    if (asked)
      throw new WorkError(
        "no_repository",
        `Workspaces need a git repository, and ${cwd} is not in one.`,
      );
    if (isWanted) notify("This is not a git repository, so the agents share one folder.");
    return {};
  }
  if (!isWanted) {
    // Tasks that share a folder need no git, so a repository that cannot be read is no obstacle.
    const repository = await Repository.open(cwd).catch(() => undefined);
    if (repository && (await new IntegrationBranch(repository, name).findUnmergedName())) {
      notify(`Earlier work is on ${name}, not in this folder. Merge it, or work in worktrees.`);
    }
    return { repository };
  }

  const repository = await Repository.open(cwd).catch((error: unknown) => {
    throw new WorkError("no_repository", `Workspaces need a git repository. ${getMessage(error)}`);
  });
  await assertNotIgnored(repository);
  const remote =
    options.remote === undefined
      ? undefined
      : await Remote.open(repository, options.remote, signal, notify);
  if (options.branch === undefined && (await remote?.getDefaultBranch()) === name) {
    throw new WorkError(
      "branch_unavailable",
      `${name} is the default branch of ${options.remote}. Name it, or another, with --branch.`,
    );
  }
  const branch = new IntegrationBranch(repository, name, remote);
  const [{ changed, untracked }, included] = await Promise.all([
    readStatus(repository.root),
    listIncludedFiles(repository),
    syncBranch(branch, notify),
  ]);
  if ([...changed, ...untracked].some((file) => !included.includes(file))) {
    notify("The checkout has uncommitted changes. Workspaces start from commits, without them.");
  }
  const pool = new WorkspacePool(repository, runtime.dir, locks, included);
  const queue = new MergeQueue(createQueueBackend(branch, pool, locks), checkJobs, batch);
  return { repository, isolation: { branch, pool, queue } };
}

/** Agents that run side by side need them, and so does an ACP agent, which may edit without asking. */
function needsWorkspaces(options: CheckedOptions): boolean {
  return listProfiles(options).some(
    ({ executor }) =>
      isAgent(executor) &&
      (options.concurrency > 1 || (executor.agent.protocol === "acp" && isReadOnly(executor))),
  );
}

async function assertNotIgnored(repository: Repository): Promise<void> {
  const folder = repository.prefix.slice(0, -1);
  if (folder === "") return;
  // A name that no rule singles out, so that a rule for all of the folder's contents matches too.
  const input = `./${folder}/tasks-probe\0`;
  const { exitCode } = await repository.run(["check-ignore", "-z", "--stdin"], {
    input,
    answers: [1],
  });
  if (exitCode !== 0) return;
  throw new WorkError(
    "ignored_folder",
    `Git ignores ${folder}, so work in it could not be merged. Start the worker in another folder.`,
  );
}
