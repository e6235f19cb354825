import { existsSync } from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { GitError, type GitErrorCode, getMessage } from "./errors.js";
import { withGracePeriod } from "./grace-period.js";
import type { Branch, Repository } from "./repository.js";
import { type GitOptions, splitOutput } from "./run-git.js";

/** A remote that has answered before is given this long to come back. */
const outageLimitMs = 5 * 60_000;

const outagePollMs = 500;

/** How often a transfer is tried while the remote answers other requests. */
const maxTransferTries = 3;

const unattended = {
  timeoutMs: 10 * 60_000,
  env: {
    // Nobody is there to type a password, in a terminal or in a window.
    GIT_ASKPASS: "",
    SSH_ASKPASS_REQUIRE: "never",
    GCM_INTERACTIVE: "never",
    // A connection that has gone silent fails after a minute.
    GIT_HTTP_LOW_SPEED_LIMIT: "1",
    GIT_HTTP_LOW_SPEED_TIME: "60",
  },
};

/** How `git push --porcelain` says that the branch was not at the expected commit. */
const staleLease = "[rejected] (stale info)";

const pushFlags = [
  "--porcelain",
  "--no-verify",
  "--no-follow-tags",
  "--no-signed",
  "--recurse-submodules=no",
];

/** A git remote, reached through git alone. */
export class Remote {
  readonly name: string;
  readonly repository: Repository;
  /** Where a branch's base is read. That is another repository if pushes go to a fork. */
  upstream: Remote = this;
  /** What git is given to read from: the name, or the `pushurl`, so that pushes can be read back. */
  #source: string;
  readonly #signal: AbortSignal | undefined;
  readonly #notify: ((message: string) => void) | undefined;
  readonly #options: GitOptions;
  readonly #tips = new Set<string>();
  #hasAnswered = false;

  private constructor(
    repository: Repository,
    name: string,
    signal?: AbortSignal,
    notify?: (message: string) => void,
  ) {
    this.repository = repository;
    this.name = name;
    this.#source = name;
    this.#signal = signal;
    this.#notify = notify;
    this.#options = { ...unattended, signal: withGracePeriod(signal) };
  }

  /** With a `signal`, calls wait out an outage until it aborts. Without one they fail at once. */
  static async open(
    repository: Repository,
    name: string,
    signal?: AbortSignal,
    notify?: (message: string) => void,
  ): Promise<Remote> {
    const [names, pushUrl] = await Promise.all([
      repository.git(["remote"]).then(splitOutput),
      repository.getConfig(`remote.${name}.pushurl`).catch(() => undefined),
    ]);
    if (names.includes(name)) {
      const remote = new Remote(repository, name, signal, notify);
      if (pushUrl) {
        remote.#source = pushUrl;
        remote.upstream = new Remote(repository, name, signal, notify);
      }
      return remote;
    }
    const known =
      names.length > 0 ? `It has: ${names.join(", ")}.` : "Add one with git remote add.";
    throw new GitError(
      "remote_unavailable",
      `This repository has no remote named "${name}". ${known}`,
    );
  }

  /** Opens the remote that another clone knows as `name`, and that this one may call `origin`. */
  static openNamedElsewhere(
    repository: Repository,
    name: string,
    signal?: AbortSignal,
  ): Promise<Remote> {
    return Remote.open(repository, name, signal).catch((error: unknown) =>
      Remote.open(repository, "origin", signal).catch(() => Promise.reject(error)),
    );
  }

  /**
   * Takes as `upstream` the remote that the user chose with `gh repo set-default`, if any. A remote
   * that is merely named "upstream" may be a stranger's project, and is no place to publish unasked.
   */
  async useChosenUpstream(): Promise<this> {
    const args = ["config", "--get-regexp", "^remote\\..*\\.gh-resolved$", "^base$"];
    const chosen = await this.repository.git(args, { answers: [1] });
    const name = chosen.match(/^remote\.(.+)\.gh-resolved /)?.[1];
    if (name && name !== this.name)
      this.upstream = new Remote(this.repository, name, this.#signal, this.#notify);
    return this;
  }

  /** The configured address comes first, since `insteadOf` may rewrite it to that of a mirror. */
  async getUrls(): Promise<string[]> {
    const isPushUrl = this.#source !== this.name;
    const [configured, rewritten] = await Promise.all([
      isPushUrl ? this.#source : this.repository.getConfig(`remote.${this.name}.url`),
      this.repository.git(["ls-remote", "--get-url", "--", this.#source]),
    ]);
    return [configured ?? rewritten, rewritten];
  }

  async listBranches(patterns: string[]): Promise<Branch[]> {
    const output = await this.#list(
      ["--heads"],
      patterns.map((pattern) => `refs/heads/${pattern}`),
    );
    return [...output.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)].map(
      ([, commit = "", name = ""]) => ({ name, commit }),
    );
  }

  async readRef(ref: string): Promise<string | undefined> {
    return (await this.#list([], [ref])).match(/^\w+/)?.[0];
  }

  /** For a ref that is no branch, which some hosts refuse. */
  async tryWriteRef(ref: string, commit: string): Promise<void> {
    const args = ["push", ...pushFlags, "--", this.name, `+${commit}:${ref}`];
    await this.repository.git(args, this.#options).catch(() => {});
  }

  /** Whether a branch that this instance has fetched or pushed leads to the commit. */
  async isKnownToHave(commit: string): Promise<boolean> {
    if (this.#tips.has(commit)) return true;
    const outside = [...this.#tips].map((tip) => `^${tip}`);
    return (await this.repository.listCommits([commit, ...outside])).length === 0;
  }

  async getDefaultBranch(): Promise<string> {
    const output = await this.upstream.#list(["--symref"], ["HEAD"]);
    const name = output.match(/^ref: refs\/heads\/(.+)\tHEAD$/m)?.[1];
    if (name) return name;
    throw new GitError(
      "remote_unavailable",
      `The remote ${this.name} has no default branch. Push one first.`,
    );
  }

  /** Each branch's commit, which is then in the local repository too. Undefined where there is none. */
  async fetchBranches(names: string[]): Promise<(string | undefined)[]> {
    const repository = this.repository;
    const listMissing = async (branches: Branch[]): Promise<Branch[]> => {
      const existing = await repository.filterExisting(branches.map(({ commit }) => commit));
      return branches.filter(({ commit }) => !existing.has(commit));
    };
    let cause = "It keeps being replaced.";
    for (let tries = 0; tries < maxTransferTries; tries++) {
      const branches = (await this.listBranches(names)).filter(({ name }) => names.includes(name));
      const commits = names.map((name) => branches.find((each) => each.name === name)?.commit);
      for (const { commit } of branches) this.#tips.add(commit);
      // Without a ref for what it has fetched, git would download all of that again each time.
      const refspecs = (await listMissing(branches)).map(
        ({ name }) => `+refs/heads/${name}:refs/remotes/${this.name}/${name}`,
      );
      if (refspecs.length === 0) return commits;
      // Two fetches at once can fail on the ref's lock, with the commit in place.
      await repository.fetch(this.#source, refspecs, this.#options).catch((error: unknown) => {
        cause = getMessage(error);
      });
      if ((await listMissing(branches)).length === 0) return commits;
    }
    throw this.#createError(`did not send ${names.join(" and ")}. ${cause}`);
  }

  /** Brings a branch's remote-tracking branch up to date, and returns that one's name and commit. */
  async track(branch: string): Promise<{ name: string; commit?: string }> {
    const name = `${this.name}/${branch}`;
    const [commit] = await this.fetchBranches([branch]);
    if (commit && commit !== (await this.repository.resolve(`refs/remotes/${name}`)))
      await this.repository.git(["update-ref", `refs/remotes/${name}`, commit]);
    return { name, commit };
  }

  /** Tries to fetch commits that may be on no branch any more. Hosts keep those of a pull request. */
  async tryFetchCommits(commits: string[]): Promise<void> {
    await this.repository.fetch(this.#source, commits, this.#options).catch(() => {});
  }

  /** Compare-and-swap. An undefined `to` deletes the branch, and an undefined `from` creates it. */
  async moveBranch(
    name: string,
    to: string | undefined,
    from: string | undefined,
  ): Promise<boolean> {
    for (let tries = 1; ; tries++) {
      const failure = await this.#push(name, to, from).catch(getMessage);
      if (failure === undefined && to) this.#tips.add(to);
      if (failure === undefined) return true;
      if (failure === staleLease && tries === 1) return false;
      // A lost reply may hide this worker's own push, and another worker may have built on it since.
      const [current] = await this.fetchBranches([name]);
      if (current !== from)
        return to && current ? this.repository.isAncestor(to, current) : current === to;
      if (tries < maxTransferTries) continue;
      const code = failure.startsWith("[remote rejected]") ? "push_refused" : "remote_unavailable";
      throw this.#createError(`refused a push to ${name}: ${failure}`, code);
    }
  }

  /** Returns the reason if the push was rejected. */
  async #push(name: string, to = "", from = ""): Promise<string | undefined> {
    const repository = this.repository;
    // LFS uploads its files from a hook, and the worker runs none.
    if (to && existsSync(path.join(repository.gitDir, "lfs", "objects"))) {
      await repository.git(["lfs", "push", this.name, to], this.#options);
    }
    const ref = `refs/heads/${name}`;
    const { exitCode, stdout, stderr } = await repository.run(
      ["push", ...pushFlags, `--force-with-lease=${ref}:${from}`, "--", this.name, `${to}:${ref}`],
      { ...this.#options, isAnswer: (result) => /^!\t/m.test(result.stdout) },
    );
    if (exitCode === 0) return undefined;
    const serverLines = stderr.match(/^remote: .*\S/gm) ?? [];
    return [stdout.match(/^!\t.*\t(.*)$/m)?.[1], ...serverLines].join("\n");
  }

  /** Every failed transfer is followed by a listing, so this is the one place that waits out an outage. */
  async #list(flags: string[], patterns: string[]): Promise<string> {
    const args = ["ls-remote", ...flags, "--", this.#source, ...patterns];
    for (let deadline: number | undefined; ; await delay(outagePollMs)) {
      try {
        const output = await this.repository.git(args, this.#options);
        this.#hasAnswered = true;
        return output;
      } catch (error) {
        const mayWait = this.#hasAnswered && this.#signal?.aborted === false;
        if (mayWait && deadline === undefined)
          this.#notify?.(`The remote ${this.name} does not answer. Waiting for it.`);
        deadline ??= performance.now() + outageLimitMs;
        if (mayWait && performance.now() < deadline) continue;
        this.#hasAnswered = false;
        throw this.#createError(`cannot be used. ${getMessage(error)}`);
      }
    }
  }

  #createError(problem: string, code: GitErrorCode = "remote_unavailable"): GitError {
    // A remote's address can hold a token.
    const text = problem.replace(/(\/\/)[^/\s]*@/g, "$1");
    return new GitError(code, `The remote ${this.name} ${text}`);
  }
}
