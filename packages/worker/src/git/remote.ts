import { existsSync } from "node:fs";
import path from "node:path";
import { type Branch, type Repository, splitOutput } from "@tasks/runtime/git";
import { getMessage, WorkError } from "../errors.js";
import { withRetry } from "../policies/retry.js";

/** A remote that has answered before is given this long to come back. */
const outageLimitMs = 5 * 60_000;

/** Nobody is there to type a password, in a terminal or in a window. */
const unattended = {
  timeoutMs: 10 * 60_000,
  env: { GIT_ASKPASS: "", SSH_ASKPASS_REQUIRE: "never", GCM_INTERACTIVE: "never" },
};

/** A git remote, reached through git alone. */
export class Remote {
  readonly name: string;
  readonly #repository: Repository;
  readonly #signal: AbortSignal | undefined;
  #hasAnswered = false;

  constructor(repository: Repository, name: string, signal?: AbortSignal) {
    this.#repository = repository;
    this.name = name;
    this.#signal = signal;
  }

  static async open(repository: Repository, name: string, signal?: AbortSignal): Promise<Remote> {
    const names = splitOutput(await repository.git(["remote"]));
    if (names.includes(name)) return new Remote(repository, name, signal);
    const known =
      names.length > 0 ? `It has: ${names.join(", ")}.` : "Add one with git remote add.";
    throw new WorkError(
      "remote_unavailable",
      `This repository has no remote named "${name}". ${known}`,
    );
  }

  async listBranches(pattern: string): Promise<Branch[]> {
    const output = await this.#call(() =>
      this.#repository.git(["ls-remote", "--", this.name, `refs/heads/${pattern}`], unattended),
    );
    return [...output.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)].map(
      ([, commit = "", name = ""]) => ({ name, commit }),
    );
  }

  async getDefaultBranch(): Promise<string> {
    const output = await this.#call(() =>
      this.#repository.git(["ls-remote", "--symref", "--", this.name, "HEAD"], unattended),
    );
    const name = output.match(/^ref: refs\/heads\/(.+)\tHEAD$/m)?.[1];
    if (name) return name;
    throw new WorkError(
      "remote_unavailable",
      `The remote ${this.name} has no default branch. Push one first.`,
    );
  }

  /** The branch's commit, which is then in the local repository too. Undefined if there is no such branch. */
  async fetchBranch(name: string): Promise<string | undefined> {
    for (let tries = 0; tries < 3; tries++) {
      const branch = (await this.listBranches(name)).find((each) => each.name === name);
      if (!branch || (await this.#repository.resolve(branch.commit))) return branch?.commit;
      await this.#call(() => this.#repository.fetch(this.name, [`refs/heads/${name}`], unattended));
      if (await this.#repository.resolve(branch.commit)) return branch.commit;
    }
    throw new WorkError(
      "remote_unavailable",
      `The branch ${name} could not be fetched from ${this.name}.`,
    );
  }

  /** Compare-and-swap. An undefined `to` deletes the branch, and an undefined `from` creates it. */
  async moveBranch(
    name: string,
    to: string | undefined,
    from: string | undefined,
  ): Promise<boolean> {
    const repository = this.#repository;
    const ref = `refs/heads/${name}`;
    const flags = [
      "--porcelain",
      "--no-verify",
      "--no-follow-tags",
      "--no-signed",
      "--recurse-submodules=no",
    ];
    const args = [
      "push",
      ...flags,
      `--force-with-lease=${ref}:${from ?? ""}`,
      "--",
      this.name,
      `${to ?? ""}:${ref}`,
    ];
    const { exitCode, stdout, stderr } = await this.#call(async () => {
      // LFS uploads its files from a hook, and the worker runs none.
      if (to && existsSync(path.join(repository.gitDir, "lfs", "objects"))) {
        await repository.git(["lfs", "push", this.name, to], unattended);
      }
      return repository.run(args, {
        ...unattended,
        isAnswer: (result) => /^!\t/m.test(result.stdout),
      });
    });
    if (exitCode === 0) return true;
    // A lost reply may hide this worker's own push, and another worker may have built on it since.
    const current = await this.fetchBranch(name);
    if (current !== from)
      return to && current ? repository.isAncestor(to, current) : current === to;
    const reason = [
      stdout.match(/^!\t.*\t(.*)$/m)?.[1],
      ...(stderr.match(/^remote: .*\S/gm) ?? []),
    ].join("\n");
    throw new WorkError(
      "remote_unavailable",
      `The remote ${this.name} refused a push to ${name}: ${reason}`,
    );
  }

  async #call<Value>(call: () => Promise<Value>): Promise<Value> {
    try {
      const value = await withRetry(
        call,
        () => this.#hasAnswered && !this.#signal?.aborted,
        outageLimitMs,
      );
      this.#hasAnswered = true;
      return value;
    } catch (error) {
      // A remote's address can hold a token.
      const cause = getMessage(error).replace(/(\/\/)[^/\s]*@/g, "$1");
      throw new WorkError("remote_unavailable", `The remote ${this.name} cannot be used. ${cause}`);
    }
  }
}
