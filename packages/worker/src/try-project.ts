import type { TaskList } from "@tasks/core";
import { Repository } from "@tasks/git";
import { detectProject, type Project } from "@tasks/project";
import { createCheckContext, inWorkspaces } from "./checks/context.js";
import { runCheck } from "./checks/run-check.js";
import { WorkError } from "./errors.js";
import { openLocks, openPool, openWorkerSandbox } from "./landing/workplace.js";
import { checkOptions, toPrepareSteps, type WorkOptions } from "./options.js";
import type { TaskFailure } from "./summary.js";

export interface Trial {
  setupMs: number;
  checkMs: number;
  /** Its `kind` is `prepare` or `check`. */
  failure?: Pick<TaskFailure, "kind" | "cause" | "run" | "output"> & { isMissingCommand?: boolean };
}

/** Finds how the project is installed and tested, from the files that a workspace would have. */
export async function inspectProject({
  list,
  cwd,
}: {
  list: TaskList;
  cwd?: string;
}): Promise<Project> {
  const { runsFolder } = list.settings;
  const { repository, head } = await openHead(cwd);
  const { pool } = await openPool(repository, runsFolder, openLocks(runsFolder));
  const { workspace, release } = await pool.lendCopy(head);
  try {
    pool.copyIncludedFiles(workspace);
    return detectProject(workspace.cwd, workspace.folder);
  } finally {
    release();
    await pool.close();
  }
}

/** Prepares a workspace at the checkout's last commit and runs the check in it, as a worker would. */
export async function tryProject(given: WorkOptions): Promise<Trial> {
  const options = checkOptions(given);
  const { list, runtime, cwd, check, timeoutMs, idleTimeoutMs, installCacheBytes } = options;
  const { signal = new AbortController().signal } = options;
  const { repository, head } = await openHead(cwd);
  const locks = openLocks(runtime.dir);
  const sandbox =
    options.worktree === false ? undefined : await openWorkerSandbox(options, repository);
  const { pool } = await openPool(repository, runtime.dir, locks, { sandbox, signal });
  const began = Date.now();
  let prepared: number | undefined;
  const context = createCheckContext({
    ...{ list, runtime, cwd, locks, timeoutMs, idleTimeoutMs, installCacheBytes },
    prepare: toPrepareSteps(options.prepare) ?? "lockfile",
    emit: options.onEvent ?? (() => {}),
    timeSetUp: () => () => {
      prepared = Date.now();
    },
  });
  try {
    const failure = await runCheck(inWorkspaces(context, pool), {
      check,
      commit: head,
      tasks: [],
      signal,
    });
    const ended = Date.now();
    prepared ??= ended;
    return { setupMs: prepared - began, checkMs: ended - prepared, failure };
  } finally {
    await pool.close();
  }
}

async function openHead(cwd = process.cwd()): Promise<{ repository: Repository; head: string }> {
  if (!Repository.exists(cwd))
    throw new WorkError(
      "no_repository",
      `Workspaces need a git repository, and ${cwd} is not in one.`,
    );
  const repository = await Repository.open(cwd);
  const head = await repository.resolve("HEAD");
  if (!head)
    throw new WorkError("no_commits", "Workspaces start from a commit. Make the first one.");
  return { repository, head };
}
