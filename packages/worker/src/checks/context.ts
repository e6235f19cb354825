import path from "node:path";
import type { TaskList } from "@tasks/core";
import { InstallCache, type WorkspacePool } from "@tasks/git";
import { Locks } from "@tasks/process/locks";
import type { Runtime } from "@tasks/runtime";
import type { PrepareStep } from "../options.js";
import type { RunContext } from "../runs/run-step.js";
import { createWorkspaceVariables } from "../runs/workspace-variables.js";
import { CheckoutLinks } from "./checkout-links.js";

/** What preparing and checking need. It takes no worker. */
export interface CheckContext extends RunContext {
  /** Where runs work when there are no workspaces. */
  cwd: string;
  /** `lockfile` stands for the frozen installs of whatever lockfiles a checkout has. */
  prepare: PrepareStep[] | "lockfile";
  locks: Locks;
  /** Shared by all the lists of a data folder. */
  slotLocks: Locks;
  installs: InstallCache;
  links?: CheckoutLinks;
  /** Programs that runs must find, even if they are installed in the checkout. */
  programs?: string[];
  /** The installs that have been announced, and whether a preparation has passed. */
  history: { announced: Set<string>; hasPrepared: boolean };
  /** Called when the set-up for a check of some tasks begins. It returns what to call at its end. */
  timeSetUp?(taskCount: number): () => void;
}

type Given = Pick<
  CheckContext,
  | "list"
  | "runtime"
  | "cwd"
  | "prepare"
  | "locks"
  | "timeoutMs"
  | "idleTimeoutMs"
  | "emit"
  | "timeSetUp"
  | "programs"
> & { installCacheBytes?: number };

/** A context for runs in `cwd` itself. */
export function createCheckContext({ installCacheBytes, ...given }: Given): CheckContext {
  const { list, runtime, cwd, locks } = given;
  return {
    ...given,
    root: cwd,
    isIsolated: false,
    slotLocks: openSlotLocks(list),
    installs: openInstallCache(runtime, locks, installCacheBytes),
    history: { announced: new Set(), hasPrepared: false },
  };
}

const byPool = new WeakMap<WorkspacePool, Pick<CheckContext, "links" | "getWorkspaceVariables">>();

/** The same context, for runs in a pool's workspaces. */
export function inWorkspaces<Context extends CheckContext>(
  context: Context,
  pool: WorkspacePool,
): Context {
  const { runtime, programs = [] } = context;
  const own = byPool.get(pool) ?? {
    links: new CheckoutLinks(pool.repository),
    getWorkspaceVariables: createWorkspaceVariables(pool, runtime.dir, programs),
  };
  byPool.set(pool, own);
  return { ...context, ...own, pool, root: pool.repository.root, isIsolated: true };
}

export function openInstallCache(
  { dir }: Pick<Runtime, "dir">,
  locks: Locks,
  maxBytes?: number,
): InstallCache {
  return new InstallCache({ folder: path.join(dir, "installs"), locks, maxBytes });
}

function openSlotLocks({ settings }: TaskList): Locks {
  return new Locks(path.join(settings.dir, ".slots"));
}
