import { readCommits } from "../commits.js";
import { GitError, getMessage } from "../errors.js";
import { IntegrationBranch } from "./integration-branch.js";
import { listLandingIds } from "./landing-id.js";
import { readProofs, recordProofs } from "./proofs.js";

export interface Tips {
  tip: string;
  /** The base's tip. Absent if the branch follows nothing, or its base is gone. */
  base?: string;
}

interface OpenOptions {
  mayChangeBase?: boolean;
  isNamedByUser?: boolean;
  start?: string;
}

/** Keys of the git config, under `branch.NAME`. Git drops them with the branch. */
type Key = "tasksOrigin" | "tasksBase" | "tasksPullRequest" | "tasksPublished";

/** The branch that an integration branch was started from and follows, and what is recorded of it. */
export class BranchBase {
  readonly branch: IntegrationBranch;
  /** Undefined for a branch that someone else made. Empty for one that began at a detached HEAD. */
  name: string | undefined;

  /** For what is recorded. Use `open` to follow the base. */
  constructor(branch: IntegrationBranch) {
    this.branch = branch;
  }

  /**
   * Creates the branch if there is none, from `start` or the user's current branch. With `mayChangeBase`,
   * a branch that has no work of its own, or whose base is gone, is started again from the current one.
   */
  static async open(
    branch: IntegrationBranch,
    { mayChangeBase, isNamedByUser, start }: OpenOptions = {},
  ): Promise<BranchBase> {
    const { repository, name, remote } = branch;
    const base = new BranchBase(branch);
    const [head, isValid, current, recorded] = await Promise.all([
      repository.resolve("HEAD"),
      repository.isBranchName(name),
      remote?.getDefaultBranch() ?? start ?? repository.getCurrentBranch(),
      base.#get("tasksOrigin"),
    ]);
    if (!head) {
      const message = "Workspaces start from a commit, and this repository has none.";
      throw new GitError("no_commits", `${message} Commit something first.`);
    }
    if (!isValid)
      throw new GitError("branch_unavailable", `"${name}" is not a name for a git branch.`);
    if (!remote) await branch.assertNotCheckedOut();

    const tip = await branch.findTip();
    // Another machine may have made a remote's branch, and then only the remote has a record of it.
    const isOurs =
      remote &&
      name.startsWith("tasks/") &&
      name !== current &&
      (!isNamedByUser || (await remote.readRef(base.#remoteRef)));
    base.name = !tip || isOurs ? current : recorded;
    if (!tip) await base.read();
    else if (
      mayChangeBase &&
      !remote &&
      recorded !== undefined &&
      current !== "" &&
      recorded !== current
    )
      await base.#changeBaseIfMerged(tip, head, current);
    return base;
  }

  /** Makes another branch the base. */
  async follow(name: string): Promise<void> {
    if (name !== this.name) await this.#set("tasksOrigin", name);
    this.name = name;
  }

  /** Reads both tips. A branch that was deleted is made again from its base. */
  async read(): Promise<Tips> {
    const { branch, name } = this;
    const [tip, named] = await branch.findTips([branch.name, ...(name ? [name] : [])]);
    if (tip) return { tip, base: named };
    const start = name === "" ? await branch.repository.resolve("HEAD") : named;
    if (name === undefined || !start)
      throw new GitError(
        "branch_unavailable",
        `The integration branch ${branch.name} has been deleted.`,
      );
    // First, so that a crash cannot leave a branch that seems to be the user's.
    await this.#set("tasksOrigin", name);
    await this.#set("tasksBase", start);
    await branch.remote?.tryWriteRef(this.#remoteRef, start);
    await this.setPullRequest(undefined);
    const isCreated = await branch.advance(undefined, start).catch((error: unknown) => {
      if (branch.remote) throw error;
      const message = `Cannot use the branch ${branch.name}. Name another. ${getMessage(error)}`;
      throw new GitError("branch_unavailable", message);
    });
    return isCreated ? { tip: start, base: named } : this.read();
  }

  /**
   * The recorded commits of the base that `tip` was built on. A branch that merged a rewritten base,
   * as for a pull request, is also built on what the base has dropped.
   */
  async listBuiltOn(tip: string): Promise<string[]> {
    const { repository, remote } = this.branch;
    // The remote's record comes first, since another machine may have updated the branch.
    const recorded = `${await remote?.readRef(this.#remoteRef)} ${await this.#get("tasksBase")}`;
    const builtOn = new Set<string>();
    for (const commit of await repository.filterExisting(
      recorded.match(/[0-9a-f]{40,64}/g) ?? [],
    )) {
      // The user may have moved the branch back to before this commit.
      const shared = await repository.findMergeBase(commit, tip);
      if (shared) builtOn.add(shared);
    }
    // A base that was reset is an ancestor of the tip even if the rebuild on it never landed.
    if (builtOn.size < 2) return [...builtOn];
    const newest = await repository.git(["merge-base", "--independent", ...builtOn]);
    return [...builtOn].filter((commit) => newest.includes(commit));
  }

  /** The newest commit of the base that `tip` was built on, if that is recorded. */
  async findBuiltOn(tip: string): Promise<string | undefined> {
    return (await this.listBuiltOn(tip))[0];
  }

  /** The commit of the base that `tip` differs from by its own work alone. It changes nothing. */
  async findFork(tip: string): Promise<string | undefined> {
    const { branch } = this;
    const name = await (branch.remote?.getDefaultBranch() ?? this.#get("tasksOrigin"));
    const [base] = name ? await branch.findTips([name]) : [];
    const shared = base && (await branch.repository.git(["merge-base", tip, base]).catch(() => ""));
    const builtOn = await this.findBuiltOn(tip);
    // A base that was rewritten shares less with the branch than what the branch was built on.
    const isNewer =
      shared && (!builtOn || (await branch.repository.isAncestor(builtOn, shared.trim())));
    return isNewer ? shared.trim() : builtOn;
  }

  /** Call this before the branch moves from `tip`. The earlier commits are kept, in case it then does not. */
  async recordBuiltOn(commit: string, tip: string): Promise<void> {
    const before = await this.listBuiltOn(tip);
    await this.#set("tasksBase", [...new Set([commit, ...before])].join(" "));
    if (before[0] !== commit) await this.branch.remote?.tryWriteRef(this.#remoteRef, commit);
  }

  /** The open pull request that this clone knows of, and the tip that was pushed for it. */
  async getPullRequest(): Promise<{ remote: string; head: string } | undefined> {
    const [, head, remote] = (await this.#get("tasksPullRequest"))?.match(/^(\w+) (.+)$/) ?? [];
    return head && remote ? { head, remote } : undefined;
  }

  async setPullRequest(open: { remote: string; head: string } | undefined): Promise<void> {
    await this.#set("tasksPullRequest", open && `${open.head} ${open.remote}`);
  }

  /** Records a commit that both this branch and its pull request's have had. */
  async recordPublished(commit: string): Promise<void> {
    const before = await this.#get("tasksPublished");
    if (commit === before) return;
    if (before && (await this.findReplaced(before, commit))) {
      const replaced = [...(await this.listReplaced()), before];
      await this.branch.repository.setConfig(this.#replacedKey, replaced.join(" "));
    }
    await this.#set("tasksPublished", commit);
  }

  /** The published commits that forced pushes have replaced. */
  async listReplaced(): Promise<string[]> {
    const { repository } = this.branch;
    const recorded = (await repository.getConfig(this.#replacedKey))?.split(" ") ?? [];
    return [...(await repository.filterExisting(recorded))];
  }

  /** It outlasts the local branch, as the pull request does. */
  get #replacedKey(): string {
    return `tasks.${this.branch.mergeName}.replaced`;
  }

  /** The published commit of `tip` that a forced push has replaced with `theirs`, if there is one. */
  async findReplaced(tip: string, theirs: string): Promise<string | undefined> {
    const { repository } = this.branch;
    const published = await this.#get("tasksPublished");
    if (!published || published === theirs || !(await repository.resolve(published)))
      return undefined;
    const [isOurs, isTheirs] = await Promise.all(
      [tip, theirs].map((commit) => repository.isAncestor(published, commit)),
    );
    return isOurs && !isTheirs ? published : undefined;
  }

  /** A merged pull request proves the commits of its head, for any history that has its merge commit. */
  async recordMergedPullRequest(head: string, mergeCommit: string): Promise<void> {
    const { repository } = this.branch;
    if (!(await repository.resolve(mergeCommit))) return;
    const commits = await readCommits(repository, [head, `^${mergeCommit}`], ["--first-parent"]);
    const known = readProofs(repository);
    const ids = commits
      .flatMap(listLandingIds)
      .filter((id) => !known.get(id)?.includes(mergeCommit));
    recordProofs(repository, new Map(ids.map((id) => [id, mergeCommit])));
  }

  async #changeBaseIfMerged(tip: string, head: string, current: string): Promise<void> {
    const { branch } = this;
    // A user who is looking at another integration branch has not chosen it as a base.
    const other = new BranchBase(new IntegrationBranch(branch.repository, current));
    if ((await other.#get("tasksOrigin")) !== undefined) return;
    const { base } = await this.read();
    if (base) {
      if (!(await branch.isIncludedIn(tip, base))) return;
      if (!(await branch.repository.isAncestor(tip, base))) await branch.kept.keepOldTip(tip);
      await this.recordBuiltOn(head, tip);
      if (!(await branch.advance(tip, head))) return;
      await this.setPullRequest(undefined);
    }
    await this.follow(current);
  }

  get #remoteRef(): string {
    return `refs/tasks/bases/${this.branch.name}`;
  }

  #get(key: Key): Promise<string | undefined> {
    return this.branch.repository.getConfig(`branch.${this.branch.mergeName}.${key}`);
  }

  #set(key: Key, value: string | undefined): Promise<void> {
    return this.branch.repository.setConfig(`branch.${this.branch.mergeName}.${key}`, value);
  }
}
