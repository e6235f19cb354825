import { createHash } from "node:crypto";
import { GitError, getMessage } from "../errors.js";
import type { Remote } from "../remote.js";
import type { Author, Repository } from "../repository.js";
import { listWork } from "./branch-work.js";
import { KeptBranches } from "./kept-branches.js";
import { getLandingId } from "./landing-id.js";
import { findPresent } from "./presence.js";

export function getDefaultBranchName(list: string): string {
  const safe = list.replace(/[^\p{L}\p{N}_-]+/gu, "-");
  if (safe === list) return `tasks/${list}`;
  return `tasks/${safe}-${createHash("sha256").update(list).digest("hex").slice(0, 6)}`;
}

/**
 * The branch that gathers finished work. It is never checked out, and moves only by
 * compare-and-swap, so any number of processes can share it.
 */
export class IntegrationBranch {
  readonly repository: Repository;
  readonly name: string;
  /** Where the branch lives, if not in the user's repository. */
  readonly remote: Remote | undefined;
  /** The branches beside it, with work that has not landed. */
  readonly kept: KeptBranches;
  /** Why commits are unsigned, though the repository signs its commits. */
  signingFailure: string | undefined;
  #isSigned: Promise<boolean> | undefined;

  constructor(repository: Repository, name: string, remote?: Remote) {
    this.repository = repository;
    this.name = name;
    this.remote = remote;
    this.kept = new KeptBranches(repository, name, (...args) => this.commit(...args), remote);
  }

  /** The name to give `git merge`. */
  get mergeName(): string {
    return this.remote ? `${this.remote.name}/${this.name}` : this.name;
  }

  async findTip(): Promise<string | undefined> {
    return (await this.findTips([this.name]))[0];
  }

  /** Reads branches in the place where this one lives. For a fork, the others are its upstream's. */
  async findTips(names: string[]): Promise<(string | undefined)[]> {
    const { repository, remote } = this;
    if (!remote) {
      const refs = names.flatMap((name) => [`refs/heads/${name}`, `refs/remotes/${name}`]);
      const found = await repository.resolveAll(refs);
      // A base may be a remote-tracking branch.
      return names.map(
        (name, at) => found[2 * at] ?? (name === this.name ? undefined : found[2 * at + 1]),
      );
    }
    if (remote.upstream === remote) return remote.fetchBranches(names);
    const find = async (name: string): Promise<string | undefined> =>
      (await (name === this.name ? remote : remote.upstream).fetchBranches([name]))[0];
    return Promise.all(names.map(find));
  }

  /** False if someone else has moved the branch since it was at `from`. */
  async advance(from: string | undefined, to: string): Promise<boolean> {
    if (from === to) return (await this.findTip()) === to;
    if (this.remote) {
      const moved = this.remote.moveBranch(this.name, to, from);
      return from
        ? moved.catch((error: unknown) => this.kept.rethrowRefusal(error, from, to))
        : moved;
    }
    await this.assertNotCheckedOut();
    return this.repository.moveBranch(this.name, to, from);
  }

  /** Moving a branch under a checkout would show there as changes that undo the work. */
  async assertNotCheckedOut(): Promise<void> {
    const folder = (await this.repository.getBranch(this.name))?.checkout;
    if (!folder) return;
    throw new GitError(
      "branch_unavailable",
      `The integration branch ${this.name} is checked out in ${folder}. ` +
        "Switch to another branch there, or look at it with --detach.",
    );
  }

  /** Whether the branch has commits that the checkout lacks. */
  async isAheadOfCheckout(): Promise<boolean> {
    const { repository, remote } = this;
    const [tip, head] = await Promise.all([this.findTip(), repository.resolve("HEAD")]);
    if (!tip || (head && (await repository.isAncestor(tip, head)))) return false;
    // So that `git merge` of `mergeName` gives the tip that was just read.
    if (remote) await repository.git(["update-ref", `refs/remotes/${this.mergeName}`, tip]);
    return true;
  }

  /** Whether the work of every commit of `tip` is provably in `target`. */
  async isIncludedIn(tip: string, target: string): Promise<boolean> {
    const commits = await listWork(this.repository, tip, [target], target);
    const landings = commits.map((commit) => ({ id: getLandingId(commit), commit: commit.id }));
    const present = await findPresent(this.repository, landings, [target]);
    return landings.every(({ id }) => present.has(id));
  }

  /** Writes a commit for this branch, signed if the repository signs its commits. */
  async commit(tree: string, parents: string[], message: string, author?: Author): Promise<string> {
    const { repository } = this;
    this.#isSigned ??= repository.signsCommits().catch((error: unknown) => {
      this.#isSigned = undefined;
      throw error;
    });
    const write = (sign: boolean) => repository.commit(tree, parents, message, { author, sign });
    if (!(await this.#isSigned) || this.signingFailure) return write(false);
    return write(true).catch(async (error: unknown) => {
      // If this fails too, the key was not the cause.
      const unsigned = await write(false);
      this.signingFailure = getMessage(error);
      return unsigned;
    });
  }
}
