import path from "node:path";
import { getAgentTraits, localAgentFiles } from "@tasks/agents";
import { shortHash } from "@tasks/core";
import {
  getDefaultBranchName,
  IntegrationBranch,
  listIncludedFiles,
  Remote,
  Repository,
  readStatus,
  WorkspacePool,
} from "@tasks/git";
import { Locks } from "@tasks/process/locks";
import type { Sandbox } from "@tasks/sandbox";
import { getMessage, WorkError } from "../errors.js";
import { isAgent } from "../executor.js";
import {
  type CheckedOptions,
  findWorkspaceOption,
  getSandboxOpenings,
  listProfiles,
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
  sandbox?: Sandbox,
): Promise<{ pool: WorkspacePool; included: string[] }> {
  const included = await listIncludedFiles(repository, localAgentFiles);
  return {
    pool: new WorkspacePool(repository, getWorkspacesFolder(runsFolder), locks, included, sandbox),
    included,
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
    if (isWanted) notify("This is not a git repository, so the agents share one folder.");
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
  const profiles = listProfiles(options);
  const executors = [...profiles.map(({ executor }) => executor), options.reviewer ?? []].flat();
  const commands = [options.prepare, ...profiles.map(({ check }) => check)];
  const sandbox =
    openings &&
    (await openSandbox({
      list,
      repository,
      runsFolder: runtime.dir,
      openings,
      executors,
      commands,
    }));
  const remote =
    options.remote === undefined
      ? undefined
      : await Remote.open(repository, options.remote, signal, notify);
  const [{ changed, untracked, branch: current }, { pool, included }] = await Promise.all([
    readStatus(repository.root),
    openPool(repository, runtime.dir, locks, sandbox),
  ]);
  if ([...changed, ...untracked].some((file) => !included.includes(file)))
    notify("The checkout has uncommitted changes. Workspaces start from commits, without them.");
  return { repository, pool, remote, current };
}

/** Whether the tasks that are in no plan get workspaces. */
export function usesWorkspaces(options: CheckedOptions): boolean {
  return options.worktree ?? (Boolean(findWorkspaceOption(options)) || needsWorkspaces(options));
}

/** Agents that run side by side need them, and so does one that may not edit and cannot be kept from it. */
function needsWorkspaces(options: CheckedOptions): boolean {
  return listProfiles(options).some(({ executor }) => {
    const traits = isAgent(executor) ? getAgentTraits(executor.agent) : undefined;
    return (
      traits && (options.concurrency > 1 || (traits.isReadOnly && traits.mayEditWithoutAsking))
    );
  });
}
