import { constants, cpSync, existsSync, lstatSync, mkdirSync, readdirSync } from "node:fs";
import path from "node:path";
import { type Repository, splitOutput, Workspace } from "@tasks/git";
import { systemClock } from "../clock.js";
import { type Locks, randomName } from "../lock.js";

/** A workspace that this worker has locked. */
export interface WorkspaceLease {
  name: string;
  workspace: Workspace;
}

/** Untracked settings that an agent finds by itself in a git worktree, but not in a separate repository. */
const agentSettings = [".claude/settings.local.json"];

export function getWorkspacesFolder(runsFolder: string): string {
  return path.join(runsFolder, "workspaces");
}

/** The workspaces of one list on this machine. One that a task is done with is reset and used again. */
export class WorkspacePool {
  readonly #repository: Repository;
  readonly #folder: string;
  readonly #locks: Locks;
  readonly #included: string[];
  readonly #idle: WorkspaceLease[] = [];

  constructor(repository: Repository, runsFolder: string, locks: Locks, included: string[] = []) {
    this.#repository = repository;
    this.#folder = getWorkspacesFolder(runsFolder);
    this.#locks = locks;
    this.#included = included;
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
  }

  get hasIncludedFiles(): boolean {
    return this.#included.length > 0;
  }

  listNames(): string[] {
    return readdirSync(this.#folder).filter((name) => /^[0-9a-z]+$/.test(name));
  }

  /** Any workspace. The caller must reset it. */
  take(): WorkspaceLease {
    return this.#idle.pop() ?? this.tryLock(randomName()) ?? this.take();
  }

  tryLock(name: string): WorkspaceLease | undefined {
    if (!this.#locks.tryLock(`workspace-${name}`)) return undefined;
    return { name, workspace: this.#open(name) };
  }

  /** A job's own workspace, if it is still set up on that branch. It waits for a former holder to let go. */
  async attach(
    name: string,
    branch: string,
    signal: AbortSignal,
  ): Promise<WorkspaceLease | undefined> {
    while (this.#open(name).checkpoint?.branch === branch) {
      const lease = this.tryLock(name);
      if (lease?.workspace.checkpoint?.branch === branch) {
        await lease.workspace.reopen().catch((error: unknown) => {
          this.unlock(lease);
          throw error;
        });
        return lease;
      }
      if (lease) this.unlock(lease);
      await systemClock.sleep(50 + Math.random() * 50, signal);
      signal.throwIfAborted();
    }
    return undefined;
  }

  /** Lets go of a workspace, and leaves its files for whoever goes on with its task. */
  unlock({ name }: WorkspaceLease): void {
    this.#locks.unlock(`workspace-${name}`);
  }

  /** Takes back a workspace whose work is saved. */
  recycle(lease: WorkspaceLease): void {
    if (lease.workspace.hasUnsavedWork) this.unlock(lease);
    else this.#idle.push(lease);
  }

  /** Lends a checkout of a commit. Whatever is done to it is thrown away. */
  async withCopy<Value>(
    commit: string,
    use: (workspace: Workspace) => Promise<Value>,
  ): Promise<Value> {
    const lease = this.take();
    try {
      await lease.workspace.reset("check", commit);
      return await use(lease.workspace);
    } finally {
      this.recycle(lease);
    }
  }

  copyIncludedFiles({ folder }: Workspace): void {
    for (const file of this.#included) {
      const [source, target] = [path.join(this.#repository.root, file), path.join(folder, file)];
      // A file that is there already may be tracked, and a secret copied over it would be committed.
      if (!existsSync(source) || lstatSync(target, { throwIfNoEntry: false })) continue;
      cpSync(source, target, {
        recursive: true,
        verbatimSymlinks: true,
        mode: constants.COPYFILE_FICLONE,
      });
    }
  }

  async remove(lease: WorkspaceLease): Promise<void> {
    await lease.workspace.remove().finally(() => this.unlock(lease));
  }

  async close(): Promise<void> {
    await Promise.all(this.#idle.splice(0).map((lease) => this.remove(lease)));
  }

  #open(name: string): Workspace {
    return new Workspace(this.#repository, path.join(this.#folder, name));
  }
}

/** The untracked files of the user's checkout that `.worktreeinclude` matches, and agents' settings. */
export async function listIncludedFiles(repository: Repository): Promise<string[]> {
  const exists = (file: string): boolean => existsSync(path.join(repository.root, file));
  const settings = agentSettings.filter(exists);
  if (!exists(".worktreeinclude")) return settings;
  const args = ["ls-files", "-z", "--others", "--ignored", "--exclude-from=.worktreeinclude"];
  return [...settings, ...splitOutput(await repository.git(args), "\0")];
}
