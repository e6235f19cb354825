import { existsSync } from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { GitError } from "./errors.js";
import {
  type GitOptions,
  type GitResult,
  git,
  gitIdentity,
  runGit,
  splitOutput,
} from "./run-git.js";

const maxConfigTries = 10;

/** The merged tree. If there are `conflicts`, those files hold conflict markers. */
export interface MergeResult {
  tree: string;
  conflicts: string[];
}

export interface Branch {
  name: string;
  commit: string;
  /** The folder in which it is checked out, if any. */
  checkout?: string;
}

export interface Author {
  name: string;
  email: string;
  date: string;
}

interface CommitOptions {
  author?: Author;
  /** The committer's date. */
  date?: string;
  sign?: boolean;
}

/** A key that needs a passphrase fails at once. One that needs a touch fails after this long. */
const signingTimeoutMs = 20_000;
const withoutPrompts = {
  SSH_ASKPASS_REQUIRE: "never",
  GPG_TTY: undefined,
  DISPLAY: undefined,
  WAYLAND_DISPLAY: undefined,
};

const objectId = /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/;
const maxCachedQueries = 1000;
const maxCachedLength = 10_000;

/** The user's repository. No method changes its working tree, index, stash or HEAD. */
export class Repository {
  readonly #queries = new Map<string, Promise<string>>();

  private constructor(
    /** The top folder of the user's checkout. */
    readonly root: string,
    /** The `.git` folder that all its worktrees share. */
    readonly gitDir: string,
    /** Where in the checkout it was opened, such as `packages/api/`, or an empty string. */
    readonly prefix: string,
    readonly objectFormat: string,
    /** Arguments for commands that commit. */
    readonly identity: string[],
  ) {}

  /** Whether the folder is inside a checkout. It starts no process. */
  static exists(cwd: string): boolean {
    const folder = path.resolve(cwd);
    if (existsSync(path.join(folder, ".git"))) return true;
    return folder !== path.dirname(folder) && Repository.exists(path.dirname(folder));
  }

  static async open(cwd: string): Promise<Repository> {
    const facts = ["--show-toplevel", "--git-common-dir", "--show-object-format", "--show-prefix"];
    const [version, output, identity] = await Promise.all([
      git(cwd, ["version"]),
      runGit(cwd, ["rev-parse", "--path-format=absolute", ...facts]),
      gitIdentity(cwd),
    ]);
    const [major = 0, minor = 0] = version.match(/\d+/g)?.map(Number) ?? [];
    if (major === 2 && minor < 38) {
      throw new GitError(
        "git_failed",
        `Workspaces need git 2.38 or later, and this is ${version}.`,
      );
    }
    const [root = "", gitDir = "", objectFormat = "", prefix = ""] = output.stdout.split("\n");
    return new Repository(root, gitDir, prefix, objectFormat, identity);
  }

  run(args: readonly string[], options?: GitOptions): Promise<GitResult> {
    return runGit(this.root, [...this.identity, ...args], options);
  }

  async git(args: readonly string[], options?: GitOptions): Promise<string> {
    return (await this.run(args, options)).stdout.trimEnd();
  }

  /** Runs a command that only reads these objects. They never change, so a short answer is cached. */
  query(args: readonly string[], objects: readonly string[], input = ""): Promise<string> {
    const cached = this.#queries.get(JSON.stringify([args, input]));
    if (cached) return cached;
    const output = this.run(args, { input }).then(({ stdout }) => stdout);
    if (objects.every((id) => objectId.test(id))) this.#cache(args, input, output);
    return output;
  }

  #cache(args: readonly string[], input: string, output: Promise<string>): void {
    const key = JSON.stringify([args, input]);
    if (this.#queries.size >= maxCachedQueries) this.#queries.clear();
    this.#queries.set(key, output);
    const evict = (): boolean => this.#queries.delete(key);
    output.then(({ length }) => key.length + length > maxCachedLength && evict(), evict);
  }

  /** The commit that a revision names, or undefined if there is none. */
  async resolve(revision: string): Promise<string | undefined> {
    return (await this.resolveAll([revision]))[0];
  }

  async resolveAll(revisions: string[]): Promise<(string | undefined)[]> {
    if (revisions.length === 0) return [];
    // Unlike `rev-parse`, this reports a missing name in its output and a failure in its exit code.
    const input = revisions.map((revision) => `${revision}^{commit}\n`).join("");
    const env = { GIT_NO_LAZY_FETCH: "1" };
    const output = await this.git(["cat-file", "--batch-check=%(objectname)"], { input, env });
    return splitOutput(output).map((line) => (/^[0-9a-f]+$/.test(line) ? line : undefined));
  }

  async filterExisting(commits: string[]): Promise<Set<string>> {
    return new Set((await this.resolveAll(commits)).flatMap((commit) => commit ?? []));
  }

  /** The commits of a range, as `git rev-list` takes it. A revision that does not exist is ignored. */
  async listCommits(revisions: string[], options: string[] = []): Promise<string[]> {
    const input = revisions.join("\n");
    return splitOutput(
      await this.git(["rev-list", "--ignore-missing", ...options, "--stdin"], { input }),
    );
  }

  async isAncestor(ancestor: string, descendant: string): Promise<boolean> {
    if (ancestor === descendant) return true;
    return (await this.git(["rev-list", "-1", ancestor, `^${descendant}`, "--"])) === "";
  }

  /** Undefined if the two have no history in common. */
  async findMergeBase(first: string, second: string): Promise<string | undefined> {
    return (await this.git(["merge-base", first, second], { answers: [1] })).trim() || undefined;
  }

  async getTree(commit: string): Promise<string> {
    return (await this.query(getTreeArgs(commit), [commit])).trimEnd();
  }

  /** Merges two commits with no working tree. */
  merge(ours: string, theirs: string): Promise<MergeResult> {
    return runMergeTree((args, options) => this.run(args, options), [ours, theirs]);
  }

  /** Applies the change between `from` and `to` to the commit `onto`, as a cherry-pick does. */
  async replay(onto: string, from: string, to: string): Promise<MergeResult> {
    if (from === onto || from === to)
      return { tree: await this.getTree(from === onto ? to : onto), conflicts: [] };
    const [ours = "", theirs = ""] = await this.withParent(from, [onto, to]);
    return this.merge(ours, theirs);
  }

  /** Throwaway copies of commits whose merge base is `parent`. `merge-tree --merge-base` needs git 2.40. */
  withParent(parent: string, commits: string[]): Promise<string[]> {
    const args = ["-c", "core.fsync=none", "commit-tree", "-p", parent];
    return Promise.all(
      commits.map((commit) => this.git([...args, "-m", commit, `${commit}^{tree}`])),
    );
  }

  /** Writes a commit that no ref names yet. */
  async commit(
    tree: string,
    parents: string[],
    message: string,
    options: CommitOptions = {},
  ): Promise<string> {
    const { author, date, sign } = options;
    const args = ["commit-tree", sign ? "--gpg-sign" : "--no-gpg-sign"];
    const commit = await this.git([...args, ...parents.flatMap((parent) => ["-p", parent]), tree], {
      input: `${message}\n`,
      timeoutMs: sign ? signingTimeoutMs : undefined,
      env: {
        ...(sign && withoutPrompts),
        ...(date && { GIT_COMMITTER_DATE: date }),
        ...(author?.name && {
          GIT_AUTHOR_NAME: author.name,
          GIT_AUTHOR_EMAIL: author.email,
          GIT_AUTHOR_DATE: author.date,
        }),
      },
    });
    if (objectId.test(tree)) this.#cache(getTreeArgs(commit), "", Promise.resolve(tree));
    return commit;
  }

  async signsCommits(): Promise<boolean> {
    // The last value is the one that `runGit` sets.
    const values = await this.git(["config", "--type=bool", "--get-all", "commit.gpgSign"]);
    return splitOutput(values).at(-2) === "true";
  }

  /** An empty string if HEAD is detached. */
  getCurrentBranch(): Promise<string> {
    return this.git(["branch", "--show-current"]);
  }

  async isBranchName(name: string): Promise<boolean> {
    const { exitCode } = await this.run(["check-ref-format", `refs/heads/${name}`], {
      answers: [1],
    });
    return exitCode === 0 && !name.startsWith("-") && name !== "HEAD";
  }

  /** Whether git ignores new files in a folder of the checkout. */
  async ignoresFolder(folder: string): Promise<boolean> {
    // A name that no rule singles out, so that a rule for all of the folder's contents matches too.
    const options = { input: `./${folder}/tasks-probe\0`, answers: [1] };
    return (await this.run(["check-ignore", "-z", "--stdin"], options)).exitCode === 0;
  }

  /** The branches that match a `for-each-ref` pattern, such as `tasks/demo-*`. */
  async listBranches(pattern: string, ...filters: string[]): Promise<Branch[]> {
    const format = "--format=%(refname:lstrip=2)%00%(objectname)%00%(worktreepath)";
    const output = await this.git(["for-each-ref", format, ...filters, `refs/heads/${pattern}`]);
    return splitOutput(output).map((line) => {
      const [name = "", commit = "", checkout] = line.split("\0");
      return { name, commit, checkout: checkout || undefined };
    });
  }

  async getBranch(name: string): Promise<Branch | undefined> {
    return (await this.listBranches(name)).find((branch) => branch.name === name);
  }

  /** Compare-and-swap. False if the branch was not at `from`; undefined means it must not exist. */
  async moveBranch(name: string, to: string, from: string | undefined): Promise<boolean> {
    try {
      await this.git(["update-ref", "-m", "tasks", `refs/heads/${name}`, to, from ?? ""]);
      return true;
    } catch (error) {
      const current = await this.resolve(`refs/heads/${name}`);
      if (current === from) throw error;
      return current === to;
    }
  }

  /** Deletes branches, except those that are checked out. It fails if one has moved meanwhile. */
  async deleteBranches(branches: Branch[]): Promise<void> {
    const input = branches
      .filter(({ checkout }) => !checkout)
      .map(({ name, commit }) => `delete refs/heads/${name} ${commit}\n`)
      .join("");
    if (input) await this.git(["update-ref", "--stdin"], { input });
  }

  /** Fetches exactly the given refspecs, and follows no tags or submodules. */
  async fetch(
    source: string,
    refspecs: string[],
    options?: GitOptions & { uploadPack?: string },
  ): Promise<void> {
    const settings = ["-c", "protocol.version=2", "-c", "protocol.file.allow=always"];
    const flags = ["--quiet", "--no-tags", "--no-prune", "--no-recurse-submodules", "--refmap="];
    if (options?.uploadPack) flags.push(`--upload-pack=${options.uploadPack}`);
    const noSideEffects = ["--no-write-fetch-head", "--no-auto-gc", "--no-write-commit-graph"];
    const args = [...settings, "fetch", ...flags, ...noSideEffects, "--", source, ...refspecs];
    await this.git(args, options);
  }

  async getConfig(key: string): Promise<string | undefined> {
    const { exitCode, stdout } = await this.run(["config", "--get", key], { answers: [1] });
    return exitCode === 0 ? stdout.trimEnd() : undefined;
  }

  /** An undefined value removes the key. */
  async setConfig(key: string, value: string | undefined): Promise<void> {
    for (let tries = 1; (await this.getConfig(key)) !== value; tries++) {
      try {
        await this.git(["config", ...(value === undefined ? ["--unset", key] : [key, value])]);
        return;
      } catch (error) {
        // Git does not wait for the config's lock, which another worker or the user may hold.
        if (tries === maxConfigTries) throw error;
        await delay(tries * 50);
      }
    }
  }
}

function getTreeArgs(commit: string): string[] {
  return ["rev-parse", "--verify", `${commit}^{tree}`];
}

/** `stages` are the index entries of the conflicts, as `git update-index --index-info` reads them. */
export async function runMergeTree(
  run: Repository["run"],
  sides: string[],
): Promise<MergeResult & { stages: string[] }> {
  const flags = ["--write-tree", "--no-messages", "--allow-unrelated-histories", "-z"];
  const { exitCode, stdout } = await run(["merge-tree", ...flags, ...sides], { answers: [1] });
  const [tree, ...stages] = splitOutput(stdout, "\0");
  if (!tree) throw new GitError("git_failed", "git merge-tree gave no tree.");
  const conflicts = [...new Set(stages.map((entry) => entry.slice(entry.indexOf("\t") + 1)))];
  // Some conflicts, such as a folder that was renamed in two ways, name no file.
  if (exitCode === 1 && conflicts.length === 0) conflicts.push("a renamed folder");
  return { tree, conflicts, stages };
}
