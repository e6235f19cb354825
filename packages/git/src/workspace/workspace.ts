import { randomUUID } from "node:crypto";
import {
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import type { Sandbox } from "@tasks/sandbox";
import { copyLfsObjects, hashFile, readStats, removeFolder } from "../files.js";
import type { InstallCache } from "../install-cache/install-cache.js";
import { toFilePath } from "../paths.js";
import type { Repository } from "../repository.js";
import { type GitOptions, type GitResult, git, runGit } from "../run-git.js";
import { readStatus } from "../status.js";
import { diffTrees } from "../trees.js";
import { Confinement } from "./confinement.js";
import { dropDanglingRefs, pinPrefix } from "./dangling-refs.js";
import {
  dropDeadRefs,
  hasGitFolder,
  hasOwnObjects,
  writeGitFolder,
  writeHead,
} from "./git-folder.js";
import { leadsThroughLink } from "./links.js";
import { type MergeRequest, mergeIntoFiles } from "./merge.js";
import { prefetch } from "./prefetch.js";
import { isPrepared, toIgnorePattern } from "./prepared-files.js";
import type { WorkProblem } from "./problems.js";
import { dropDamagedHistory } from "./pruned-objects.js";
import { type Checkpoint, collectWork, findUnmergedStrays } from "./save-work.js";
import { type CachedInstall, type PreparedEdit, SetUp } from "./set-up.js";
import { takeSnapshot } from "./snapshot.js";
import { readGitFile } from "./stray-commits.js";

export interface SavedWork {
  /** The commit with all the files. It equals `base` if the attempt did nothing. */
  head: string;
  base: string;
  /** The branches that were made in the user's repository. */
  branches: string[];
  /** If there are any, `head` is only a backup, and must not be merged. */
  problems: WorkProblem[];
  /** The title of the first commit that was made in the workspace, other than by `save`. */
  title?: string;
  /** An earlier backup that this save has replaced. */
  superseded?: string;
  /** New paths that git ignores, and that are therefore in no commit. */
  ignored: string[];
}

export interface WorkspaceOptions {
  /** Git runs in it from now on, also when another process opens the workspace. */
  sandbox?: Sandbox;
  /** Relative to the top. They are kept from one check to the next, and from task to task. */
  cacheDirs?: string[];
  /** Ends a checkout, which may be waiting for a download. */
  signal?: AbortSignal;
}

export interface OpenMerge {
  conflicts: string[];
  onto: string;
  /** The saved work that was merged with `onto`. */
  before: Pick<Checkpoint, "base" | "head">;
}

interface State extends Checkpoint {
  openMerge?: OpenMerge;
  /** It holds work that no commit could take, so it must not be reset or removed. */
  hasUnsavedWork?: boolean;
  isReusable: boolean;
  /** The commit that the last reset checked out. */
  checkedOut?: string;
  /** Its set-up was for other files, or its installs have gone back to the cache. */
  needsPreparation?: boolean;
}

/** A reset that keeps the files of the last checkout. */
interface Reuse {
  lastBranch: string;
  removesPaths: boolean;
}

/** The branch of a workspace that is lent for a check or a review, and holds no work. */
export const copyBranch = "check";

/**
 * A folder in which an agent or a command works: a private repository that borrows the user's
 * objects. Its state is in a file beside it, out of the agent's way.
 */
export class Workspace {
  readonly repository: Repository;
  readonly folder: string;
  readonly #confinement: Confinement | undefined;
  readonly #cacheDirs: string[];
  readonly #setUp: SetUp;
  readonly #signal: AbortSignal | undefined;
  #state: State | undefined;
  /** It has waited since its last save, and a person may have edited its files. */
  #mayHaveEdits = false;
  /** It has only the files of its commit, and no command has run in it since its reset. */
  #isFresh = false;

  constructor(
    repository: Repository,
    folder: string,
    { sandbox, cacheDirs = [], signal }: WorkspaceOptions = {},
  ) {
    this.#confinement = Confinement.open(folder, sandbox);
    this.repository = repository;
    this.folder = folder;
    this.#cacheDirs = cacheDirs;
    this.#signal = signal;
    this.#setUp = new SetUp(folder, cacheDirs);
    if (!existsSync(this.#stateFile) || !existsSync(folder)) return;
    const state = JSON.parse(readFileSync(this.#stateFile, "utf8"));
    // Earlier versions stored the paths as the keys of `fileCounts`.
    const { fileCounts, paths = Object.keys(fileCounts), edits } = state.prepared;
    this.#state = { ...state, prepared: { paths, edits } };
  }

  get name(): string {
    return path.basename(this.folder);
  }

  /** The same subfolder as the repository was opened in. It is created if git does not track it. */
  get cwd(): string {
    const cwd = path.resolve(this.folder, this.repository.prefix);
    if (!leadsThroughLink(this.folder, this.repository.prefix)) mkdirSync(cwd, { recursive: true });
    return cwd;
  }

  /** Undefined until the files are checked out in full. */
  get checkpoint(): Pick<Checkpoint, "branch" | "base" | "head"> | undefined {
    return this.#state;
  }

  /** A merge with conflicts since the last `save`. A caller that was interrupted finds it here. */
  get openMerge(): OpenMerge | undefined {
    return this.#state?.openMerge;
  }

  get hasUnsavedWork(): boolean {
    return this.#state?.hasUnsavedWork === true || this.#mayHaveEdits;
  }

  /** What the set-up made. A folder ends in a slash. */
  get preparedPaths(): readonly string[] {
    return this.#state?.prepared.paths ?? [];
  }

  /** Whether it has to be prepared again before anyone goes on with its work. */
  get needsPreparation(): boolean {
    return this.#state?.needsPreparation === true;
  }

  /** Discards everything but its `cacheDirs`, and checks out `head` on a new `branch`. */
  async reset(branch: string, head: string, base: string = head): Promise<void> {
    const before = this.#state;
    mkdirSync(path.dirname(this.folder), { recursive: true, mode: 0o700 });
    writeFileSync(this.#usedFile, "");
    this.#setState(undefined);
    this.#confinement?.hold();
    const [reuse] = await Promise.all([
      before?.isReusable ? this.#planReuse(before, head).catch(() => undefined) : undefined,
      this.#pin(head),
      this.#confinement && prefetch(this.repository, head, this.#signal),
    ]);
    this.#setUp.releaseInstalls();
    this.#setUp.forget();
    if (reuse && hasGitFolder(this.folder)) {
      try {
        return await this.#checkOut(branch, head, base, reuse);
      } catch {
        // Whatever the last attempt left is in the way, such as a read-only folder.
      }
    }
    await removeFolder(this.folder);
    await this.#checkOut(branch, head, base);
  }

  /** Undefined if the files could differ from those of a new checkout. */
  async #planReuse(before: State, head: string): Promise<Reuse | undefined> {
    const from = before.checkedOut ?? before.base;
    const changes = from === head ? [] : await diffTrees(this.repository, from, head);
    // Attributes decide a file's bytes, and git rewrites no file for a change of them.
    if (changes.some((each) => path.basename(each.path) === ".gitattributes")) return undefined;
    // `git clean` skips a folder in the place of a tracked file.
    const isFolder = (name: string): boolean =>
      readStats(toFilePath(this.folder, name))?.isDirectory() === true;
    if (changes.some((each) => each.before && isFolder(each.path))) return undefined;
    return { lastBranch: before.branch, removesPaths: changes.some(({ after }) => !after) };
  }

  async #checkOut(branch: string, head: string, base: string, reuse?: Reuse): Promise<void> {
    const { folder } = this;
    const isReused = reuse !== undefined;
    const index = path.join(folder, ".git", "index");
    const checkoutIndex = path.join(folder, ".git", "tasks-checkout-index");
    // With the last checkout's index, git rewrites only the files that differ or were written since.
    // A later one would hide an edit that git converts away, such as one of line endings.
    if (isReused) renameSync(checkoutIndex, index);
    for (const name of isReused ? readdirSync(path.join(folder, ".git")) : []) {
      if (name !== "index") this.#removeGitFile(name);
    }
    // What a task has put in the cache folders must not reach a check.
    const isSameUse = (reuse?.lastBranch === copyBranch) === (branch === copyBranch);
    const kept = isSameUse ? this.#cacheDirs : [];
    await writeGitFolder(this.repository, folder);
    writeHead(folder, branch, head);
    const exclusions = kept.map((name) => `--exclude=${toIgnorePattern(name)}`);
    const clean = ["clean", "-ffdxq", ...exclusions];
    // The checkout would obey leftover attributes, and find a moved folder's files through a link.
    if (isReused) await git(folder, clean);
    await git(folder, ["read-tree", "--reset", "-u", head], { signal: this.#signal });
    linkSync(index, checkoutIndex);
    // What was in the place of a file or a submodule that `head` lacks is untracked only now.
    if (reuse?.removesPaths) await git(folder, clean);
    this.#setState({
      branch,
      base,
      head,
      checkedOut: head,
      prepared: { paths: [] },
      // `git clean` leaves whatever is in a submodule's folder.
      isReusable: !existsSync(path.join(folder, ".gitmodules")),
    });
    this.#isFresh = true;
  }

  /**
   * Removes what an earlier set-up made, runs this one, and records what it makes, so that those
   * files are in no commit. That holds also if it throws.
   */
  async prepare(setUp: () => Promise<void>): Promise<void> {
    const state = this.#requireState();
    // With no state, a crash in between makes the caller start again from the saved `head`.
    this.#setState(undefined);
    this.#confinement?.hold();
    this.#setUp.releaseInstalls();
    await this.#setUp.undo(state.prepared);
    const before = this.#isFresh ? undefined : await readStatus(this.folder);
    this.#isFresh = false;
    try {
      await setUp();
    } finally {
      const prepared = await this.#setUp.record(before, state.branch !== copyBranch);
      const isReusable = state.isReusable && !existsSync(path.join(this.folder, ".git", "modules"));
      this.#setState({ ...state, prepared, isReusable, needsPreparation: undefined });
    }
  }

  /** During `prepare`: takes an install from the cache, or runs and caches it. False if it cannot be cached. */
  install(cache: InstallCache, install: CachedInstall): Promise<boolean> {
    this.#confinement?.hold();
    return this.#setUp.install(cache, install);
  }

  /** Lets other workspaces use its copies of installs while its work waits. */
  releaseInstalls(): void {
    // Such a workspace must keep its state, and so cannot be prepared again.
    if (this.hasUnsavedWork) return;
    if (this.#setUp.releaseInstalls() && this.#state)
      this.#setState({ ...this.#state, needsPreparation: true });
  }

  /** The set-up's files that have since been changed or removed. No commit takes those changes. */
  listPreparedEdits(): Promise<PreparedEdit[]> {
    return this.#setUp.listEdits();
  }

  /**
   * Brings saved work up to date with a commit, and returns the files that conflict. They stay in
   * the index, with the work as "ours", and the next `save` concludes the merge.
   */
  async merge(request: MergeRequest): Promise<string[]> {
    const { repository, folder } = this;
    const { onto, name } = request;
    const state = { ...this.#requireState(), needsPreparation: true };
    const { base, head, branch } = state;
    if (base === onto) return [];
    // With no state, a crash in between makes the caller start again from the saved `head`.
    this.#setState(undefined);
    this.#confinement?.hold();
    if (this.#confinement) await prefetch(repository, onto, this.#signal);
    this.#removeGitFile("index.lock");
    const { tree, conflicts } = await mergeIntoFiles(
      repository,
      folder,
      head,
      request,
      this.#signal,
    );
    const hasNoWork =
      conflicts.length === 0 && head === base && tree === (await repository.getTree(onto));
    if (!hasNoWork && this.#confinement) await this.#transfer([tree]);
    const next = hasNoWork ? onto : await repository.commit(tree, [head, onto], `Merge ${name}`);
    // An open merge needs this too: both of its sides, and the files that git has merged.
    await this.#pin(next);
    if (conflicts.length > 0) {
      // The merge's changes are uncommitted, and must not be taken for those of a set-up.
      this.#isFresh = false;
      writeFileSync(path.join(folder, ".git", "MERGE_HEAD"), `${onto}\n`);
      writeFileSync(path.join(folder, ".git", "MERGE_MSG"), `Merge ${name}\n`);
      const openMerge = { conflicts, onto, before: { base, head } };
      this.#setState({ ...state, openMerge, merging: onto });
      return conflicts;
    }
    writeHead(folder, branch, next);
    this.#setState({ ...state, openMerge: undefined, base: onto, head: next });
    return [];
  }

  /**
   * Commits the files, and copies that commit and every other that the attempt made to the user's
   * repository. `nameBranch` names the branch for each. It is safe to repeat.
   */
  async save(message: string, nameBranch: (commit: string) => string): Promise<SavedWork> {
    const state = this.#requireState();
    return this.#save(message, nameBranch).catch(async (error: unknown) => {
      const lost = await dropDamagedHistory(this.repository, this.folder, state).catch(() => {});
      if (!lost) throw error;
      return this.#save(message, nameBranch, lost);
    });
  }

  async #save(
    message: string,
    nameBranch: (commit: string) => string,
    lost: WorkProblem[] = [],
  ): Promise<SavedWork> {
    const { repository, folder } = this;
    const state = this.#requireState();
    this.#isFresh = false;
    await this.#repairGitFolder(state);
    const work = await collectWork(repository, folder, state, message);
    const { base, head, title, lastCommit, snapshot } = work;
    const hasUnsavedWork = snapshot.problems.length > 0;
    const facts = {
      title,
      lastCommit,
      hasUnsavedWork,
      openMerge: undefined,
      isReusable: state.isReusable && snapshot.isReusable,
    };

    const commits = [...(head === base ? [] : [head]), ...work.strays.map(({ commit }) => commit)];
    const branches = commits.map((commit) => nameBranch(commit));
    if (commits.length > 0) copyLfsObjects(path.join(folder, ".git"), repository.gitDir);
    if (commits.length > 0) await this.#transfer(commits);
    // A branch that exists already stays where it is, since the user may have committed to it.
    for (const commit of commits)
      await repository.moveBranch(nameBranch(commit), commit, undefined);
    if (head !== state.head) await this.#pin(head);
    this.#mayHaveEdits = false;

    const problems = [...lost, ...work.problems, ...(await findUnmergedStrays(repository, work))];
    if (problems.length === 0) {
      renameSync(snapshot.indexFile, path.join(folder, ".git", "index"));
      writeHead(folder, state.branch, head);
      for (const name of ["MERGE_HEAD", "MERGE_MSG"]) this.#removeGitFile(name);
    }
    this.#removeGitFile("logs/HEAD");
    const progress = problems.length === 0 ? { base, head, merging: undefined } : {};
    this.#setState({ ...state, ...facts, ...progress });
    const ignored = snapshot.status.ignored.filter((name) => !isPrepared(state.prepared, name));
    const backup = state.lastCommit;
    const isSuperseded =
      backup?.commit !== head &&
      backup?.parents === lastCommit?.parents &&
      head === lastCommit?.commit;
    return {
      head,
      base,
      branches,
      problems,
      ignored,
      title,
      superseded: isSuperseded ? backup?.commit : undefined,
    };
  }

  /**
   * Call this before going on in a workspace that has waited, since the user's repository has moved
   * on. False if a commit that it needs has been pruned there.
   */
  async reopen(): Promise<boolean> {
    const state = this.#requireState();
    const needed = [state.base, state.head, state.merging ?? state.base];
    const existing = await this.repository.filterExisting(needed);
    if (!needed.every((commit) => existing.has(commit))) {
      await dropDanglingRefs(this.repository);
      return false;
    }
    await this.#repairGitFolder(state);
    await dropDeadRefs(this.folder);
    this.#mayHaveEdits = true;
    return true;
  }

  /** The files as they are now, while someone else is at work on them. Nothing is saved. */
  async peek(): Promise<{ base: string; tree: string }> {
    const { base, merging = base, prepared } = this.#requireState();
    const { tree, indexFile } = await takeSnapshot(this.folder, {
      base: merging,
      prepared,
      indexName: `tasks-index-${randomUUID()}`,
    });
    rmSync(indexFile, { force: true });
    return { base: merging, tree };
  }

  run(args: readonly string[], options?: GitOptions): Promise<GitResult> {
    return runGit(this.folder, args, options);
  }

  /** Identifies the content of a file that git has named. An empty string if there is no such plain file. */
  hashFile(name: string): string {
    return leadsThroughLink(this.folder, name) ? "" : hashFile(toFilePath(this.folder, name));
  }

  /** Whether a conflicting file shows its conflict. A binary one does not, nor one that a side deleted. */
  hasMarkers(name: string): boolean {
    return (
      this.hashFile(name) !== "" && readFileSync(toFilePath(this.folder, name)).includes("<<<<<<<")
    );
  }

  async remove(): Promise<void> {
    this.#setState(undefined);
    this.#setUp.releaseInstalls();
    this.#setUp.forget();
    await this.repository.git(["update-ref", "-d", this.#pinRef]);
    await removeFolder(this.folder);
    this.#confinement?.remove();
    rmSync(this.#usedFile, { force: true });
  }

  /** Copies objects that were written in the workspace to the user's repository. */
  async #transfer(ids: string[]): Promise<void> {
    const fetch = (uploadPack?: string): Promise<void> =>
      this.repository.fetch(this.folder, ids, { uploadPack }).catch(async () => {
        await dropDanglingRefs(this.repository);
        await this.repository.fetch(this.folder, ids, { uploadPack });
      });
    if (this.#confinement) await this.#confinement.withUploadPack(fetch);
    else if (hasOwnObjects(this.folder)) await fetch();
  }

  /** The workspace only borrows its objects, so a ref must keep the user's `git gc` from pruning them. */
  async #pin(commit: string): Promise<void> {
    await this.repository.git(["update-ref", this.#pinRef, commit]);
  }

  get #pinRef(): string {
    return pinPrefix + this.name.replace(/\W/g, "-");
  }

  /** The user may have moved the project, or an agent may have deleted or replaced `.git`. */
  async #repairGitFolder({ branch, head }: State): Promise<void> {
    const { folder } = this;
    this.#confinement?.hold();
    const isIntact = hasGitFolder(folder) && existsSync(path.join(folder, ".git", "index"));
    if (isIntact && readGitFile(folder, "tasks-origin") === this.repository.root) return;
    await writeGitFolder(this.repository, folder);
    if (isIntact) return;
    writeHead(folder, branch, head);
    await git(folder, ["read-tree", head]);
  }

  #removeGitFile(name: string): void {
    rmSync(path.join(this.folder, ".git", name), { recursive: true, force: true });
  }

  /** It is made first and removed last, so that whatever a crash leaves of the workspace is found. */
  get #usedFile(): string {
    return `${this.folder}.used`;
  }

  get #stateFile(): string {
    return `${this.folder}.state`;
  }

  #requireState(): State {
    if (!this.#state) throw new Error(`The workspace ${this.folder} is not set up.`);
    return this.#state;
  }

  #setState(state: State | undefined): void {
    this.#state = state;
    const [file, draft] = [this.#stateFile, `${this.#stateFile}.draft`];
    if (state) {
      writeFileSync(draft, JSON.stringify(state), { mode: 0o600, flush: true });
      renameSync(draft, file);
    } else rmSync(file, { force: true });
  }
}
