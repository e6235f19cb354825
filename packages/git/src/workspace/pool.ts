import { randomBytes } from "node:crypto";
import {
  constants,
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  realpathSync,
} from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { Locks } from "@tasks/process/locks";
import type { Sandbox } from "@tasks/sandbox";
import { withGracePeriod } from "../grace-period.js";
import type { Repository } from "../repository.js";
import { splitOutput } from "../run-git.js";
import { leadsThroughLink } from "./links.js";
import { copyBranch, Workspace } from "./workspace.js";

export interface PoolOptions {
  /** Untracked files of the user's checkout that `copyIncludedFiles` copies. */
  included?: string[];
  /** More of them. One that is a link out of the checkout, as into a folder of dotfiles, is copied as a file. */
  local?: string[];
  /** Folders, relative to where commands run, that a reset keeps. */
  cacheDirs?: string[];
  sandbox?: Sandbox;
  /** Soon after it, a checkout that still waits for a download is ended. */
  signal?: AbortSignal;
}

/**
 * The workspaces in one folder, which several processes share. One that its holder is done with is
 * reset and used again. A holder is named by the branch that its workspace is on.
 */
export class WorkspacePool {
  readonly repository: Repository;
  /** Confines git in each workspace. Whoever runs a command in one must use it too. */
  readonly sandbox: Sandbox | undefined;
  readonly #folder: string;
  readonly #locks: Locks;
  readonly #included: string[];
  readonly #local: string[];
  readonly #cacheDirs: string[];
  readonly #signal: AbortSignal | undefined;
  readonly #idle: Workspace[] = [];
  readonly #held = new Map<string, Workspace>();

  constructor(
    repository: Repository,
    folder: string,
    locks: Locks,
    { included = [], local = [], cacheDirs = [], sandbox, signal }: PoolOptions = {},
  ) {
    this.sandbox = sandbox;
    this.repository = repository;
    this.#folder = folder;
    this.#locks = locks;
    this.#included = [...local, ...included];
    this.#local = local;
    this.#signal = signal && withGracePeriod(signal);
    this.#cacheDirs = cacheDirs.map((name) =>
      path.join(repository.prefix, name).replace(/\/$/, ""),
    );
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  /** Whether a workspace gets untracked files even from a set-up with no steps. */
  get addsFiles(): boolean {
    return this.#included.length + this.#cacheDirs.length > 0;
  }

  /** The top folder of the workspace that holds a path. */
  getTopFolder(location: string): string {
    const [name = ""] = path.relative(this.#folder, location).split(path.sep);
    if (name === "" || name === "..") throw new Error(`${location} is not in a workspace.`);
    return path.join(this.#folder, name);
  }

  /** Also those that a crash has left with no folder. */
  listNames(): string[] {
    const names = readdirSync(this.#folder).map((name) => name.replace(/\.(?:used|sandbox)$/, ""));
    return [...new Set(names)].filter((name) => /^[0-9a-z]+$/.test(name));
  }

  /** The workspace that the branch holds, if it is set up. */
  find(branch: string): Workspace | undefined {
    const workspace = this.#held.get(branch);
    return workspace?.checkpoint?.branch === branch ? workspace : undefined;
  }

  /** The workspace that the branch holds, or else any, which the caller must reset. */
  acquire(branch: string): Workspace {
    const workspace = this.#held.get(branch) ?? this.#take(branch);
    this.#held.set(branch, workspace);
    return workspace;
  }

  /** Holds the named workspace, if it is still set up on that branch. It waits for a former holder. */
  async attach(branch: string, name: string, signal: AbortSignal): Promise<Workspace | undefined> {
    while (this.#open(name).checkpoint?.branch === branch) {
      const workspace = this.tryLock(name);
      if (workspace?.checkpoint?.branch === branch) {
        try {
          if (await workspace.reopen()) this.#held.set(branch, workspace);
        } finally {
          if (this.#held.get(branch) !== workspace) this.unlock(workspace);
        }
        return this.#held.get(branch);
      }
      if (workspace) this.unlock(workspace);
      await delay(50 + Math.random() * 50);
      signal.throwIfAborted();
    }
    return undefined;
  }

  /** Takes back the branch's workspace, whose work is saved, unless it is the one named `kept`. */
  recycle(branch: string, kept?: string): void {
    const workspace = this.#held.get(branch);
    if (!workspace || workspace.name === kept) return;
    this.#held.delete(branch);
    this.#putBack(workspace);
  }

  /** Lets go of the branch's workspace, and leaves its files for whoever goes on with them. */
  detach(branch: string): void {
    const workspace = this.#held.get(branch);
    this.#held.delete(branch);
    if (!workspace) return;
    workspace.releaseInstalls();
    this.unlock(workspace);
  }

  /** Lends a checkout of a commit. Whatever is done to it is thrown away after `release`. */
  async lendCopy(commit: string): Promise<{ workspace: Workspace; release(): void }> {
    const workspace = this.#take(copyBranch);
    const release = (): void => this.#putBack(workspace);
    await workspace.reset(copyBranch, commit).catch((error: unknown) => {
      release();
      throw error;
    });
    return { workspace, release };
  }

  tryLock(name: string): Workspace | undefined {
    return this.#locks.tryLock(`workspace-${name}`) ? this.#open(name) : undefined;
  }

  unlock({ name }: Workspace): void {
    this.#locks.unlock(`workspace-${name}`);
  }

  copyIncludedFiles({ folder }: Workspace): void {
    for (const file of this.#included) {
      const [source, target] = [path.join(this.repository.root, file), path.join(folder, file)];
      if (leadsThroughLink(folder, file)) continue;
      // A file that is there already may be tracked, and a secret copied over it would be committed.
      if (!existsSync(source) || isTaken(target)) continue;
      const real = this.#local.includes(file) ? realpathSync(source) : undefined;
      const leadsOut = real && !real.startsWith(`${realpathSync(this.repository.root)}/`);
      cpSync(leadsOut ? real : source, target, {
        recursive: true,
        verbatimSymlinks: true,
        mode: constants.COPYFILE_FICLONE,
      });
    }
  }

  async remove(workspace: Workspace): Promise<void> {
    await workspace.remove().finally(() => this.unlock(workspace));
  }

  async close(): Promise<void> {
    await Promise.all(this.#idle.splice(0).map((workspace) => this.remove(workspace)));
  }

  /** Checks and tasks each keep their own `cacheDirs`, so they then do not trade workspaces. */
  #take(branch: string): Workspace {
    const index = this.#idle.findLastIndex(
      ({ checkpoint }) =>
        this.#cacheDirs.length === 0 ||
        !checkpoint ||
        (checkpoint.branch === copyBranch) === (branch === copyBranch),
    );
    const [idle] = index < 0 ? [] : this.#idle.splice(index, 1);
    return idle ?? this.tryLock(randomBytes(4).toString("hex")) ?? this.#take(branch);
  }

  #putBack(workspace: Workspace): void {
    workspace.releaseInstalls();
    if (workspace.hasUnsavedWork) this.unlock(workspace);
    else this.#idle.push(workspace);
  }

  #open(name: string): Workspace {
    return new Workspace(this.repository, path.join(this.#folder, name), {
      sandbox: this.sandbox,
      cacheDirs: this.#cacheDirs,
      signal: this.#signal,
    });
  }
}

/** Whether something is at the path, or a file is in place of one of its folders. */
function isTaken(file: string): boolean {
  try {
    return lstatSync(file, { throwIfNoEntry: false }) !== undefined;
  } catch {
    return true;
  }
}

/** The untracked files of the checkout that `.worktreeinclude` matches. */
export async function listIncludedFiles(repository: Repository): Promise<string[]> {
  if (!existsSync(path.join(repository.root, ".worktreeinclude"))) return [];
  const args = ["ls-files", "-z", "--others", "--ignored", "--exclude-from=.worktreeinclude"];
  return splitOutput(await repository.git(args), "\0");
}

/** The untracked files that have one of these paths below any folder that git tracks. */
export async function listLocalFiles(
  repository: Repository,
  names: readonly string[],
): Promise<string[]> {
  // Only the top of an untracked folder is listed, so a dependency's own instructions are not.
  const output = await repository.git(["ls-files", "-z", "--others", "--directory"]);
  const find = (entry: string, name: string): string[] => {
    if (`/${entry}`.endsWith(`/${name}`)) return [entry];
    const folder = name.slice(0, name.indexOf("/") + 1);
    const file = entry + name.slice(folder.length);
    const isInFolder = folder !== "" && `/${entry}`.endsWith(`/${folder}`);
    return isInFolder && existsSync(path.join(repository.root, file)) ? [file] : [];
  };
  return splitOutput(output, "\0").flatMap((entry) => names.flatMap((name) => find(entry, name)));
}
