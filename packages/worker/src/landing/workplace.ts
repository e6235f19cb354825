import path from "node:path";
import { localAgentFiles } from "@tasks/agents";
import { shortHash } from "@tasks/core";
import {
  getDefaultBranchName,
  IntegrationBranch,
  listIncludedFiles,
  listLocalFiles,
  type PoolOptions,
  Remote,
  Repository,
  readStatus,
  WorkspacePool,
} from "@tasks/git";
import { Locks } from "@tasks/process/locks";
import { configFileName, detectProject } from "@tasks/project";
import type { Sandbox } from "@tasks/sandbox";
import { getMessage, WorkError } from "../errors.js";
import { isAgent } from "../executor.js";
import {
  type CheckedOptions,
  findWorkspaceOption,
  getSandboxOpenings,
  listProfiles,
  toPrepareSteps,
  type WorkOptions,
} from "../options.js";
import { openSandbox } from "../runs/sandbox.js";

export function openLocks(runsFolder: string): Locks {
  return new Locks(path.join(runsFolder, "locks"));
}

export function getWorkspacesFolder(runsFolder: string): string {
  return path.join(runsFolder, "workspaces");
}

export async function openPool(
  repository: Repository,
  runsFolder: string,
  locks: Locks,
  options: Omit<PoolOptions, "included" | "local"> = {},
): Promise<{ pool: WorkspacePool; included: string[] }> {
  const [included, local] = await Promise.all([
    listIncludedFiles(repository),
    listLocalFiles(repository, localAgentFiles),
  ]);
  return {
    pool: new WorkspacePool(repository, getWorkspacesFolder(runsFolder), locks, {
      ...options,
      included,
      local,
    }),
    included: [...included, ...local],
  };
}

/** The name of the lock that each worker on a branch shares. */
export function getBranchLock({ repository, mergeName }: IntegrationBranch): string {
  return `branch-${shortHash(`${repository.gitDir} ${mergeName}`)}`;
}

/** Where tasks work. With no `pool`, they share one folder. */
export interface Workplace {
  repository?: Repository;
  pool?: WorkspacePool;
  remote?: Remote;
  /** The branch that the user's checkout is on. */
  current?: string;
}

/** Decides where tasks work, and throws if they cannot work there. */
export async function openWorkplace(
  options: CheckedOptions,
  locks: Locks,
  signal: AbortSignal,
  notify: (message: string) => void,
): Promise<Workplace> {
  const { list, runtime, cwd } = options;
  const asked = options.worktree ?? (findWorkspaceOption(options) ? true : undefined);
  const isWanted = usesWorkspaces(options);
  const name = options.branch ?? getDefaultBranchName(list.settings.list);
  const openings = getSandboxOpenings(options);
  if (openings && !(isWanted && Repository.exists(cwd)))
    notify("With no workspaces there is no sandbox, so the agent has all your own rights.");
  if (!Repository.exists(cwd)) {
    if (asked)
      throw new WorkError(
        "no_repository",
        `Workspaces need a git repository, and ${cwd} is not in one.`,
      );
    if (isWanted && options.concurrency > 1)
      notify("This is not a git repository, so the agents share one folder.");
    return {};
  }
  if (!isWanted) {
    // Tasks that share a folder need no git, so a repository that cannot be read is no obstacle.
    const repository = await Repository.open(cwd).catch(() => undefined);
    if (repository && (await new IntegrationBranch(repository, name).isAheadOfCheckout()))
      notify(`Earlier work is on ${name}, not in this folder. Merge it, or add --worktree.`);
    return { repository };
  }

  const repository = await Repository.open(cwd).catch((error: unknown) => {
    throw new WorkError("no_repository", `Workspaces need a git repository. ${getMessage(error)}`);
  });
  const folder = repository.prefix.slice(0, -1);
  if (folder !== "" && (await repository.ignoresFolder(folder))) {
    const message = `Git ignores ${folder}, so work in it could not be merged. Start the worker in another folder.`;
    throw new WorkError("ignored_folder", message);
  }
  const sandbox = await openWorkerSandbox(options, repository);
  const remote =
    options.remote === undefined
      ? undefined
      : await Remote.open(repository, options.remote, signal, notify);
  const [{ changed, untracked, branch: current }, { pool, included }] = await Promise.all([
    readStatus(repository.root),
    openPool(repository, runtime.dir, locks, { sandbox, signal, cacheDirs: options.cacheDirs }),
  ]);
  if (
    [...changed, ...untracked].some((file) => file !== configFileName && !included.includes(file))
  )
    notify("The checkout has uncommitted changes. Workspaces start from commits, without them.");
  return { repository, pool, remote, current };
}

/** Whether the tasks that are in no plan get workspaces. */
export function usesWorkspaces(options: CheckedOptions): boolean {
  return (
    options.worktree ??
    (Boolean(findWorkspaceOption(options)) ||
      listProfiles(options).some(({ executor }) => isAgent(executor)))
  );
}

/** The sandbox that a worker with these options uses, if any. */
export async function openWorkerSandbox(
  options: WorkOptions,
  repository: Repository,
): Promise<Sandbox | undefined> {
  const { list, runtime, cwd = process.cwd(), prepare, reviewer } = options;
  const openings = getSandboxOpenings(options);
  if (!openings) return undefined;
  const profiles = listProfiles(options);
  const steps = toPrepareSteps(prepare) ?? detectProject(cwd, repository.root).frozenInstalls;
  return openSandbox({
    ...{ list, repository, openings, runsFolder: runtime.dir },
    executors: [...profiles.map(({ executor }) => executor), reviewer ?? []].flat(),
    commands: [...steps.map(({ run }) => run), ...profiles.map(({ check }) => check)],
  });
}
