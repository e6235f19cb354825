import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { formatCommand } from "@tasks/process/child";
import type { Sandbox, Wrapper } from "@tasks/sandbox";
import { confinements, type GitConfinement } from "../run-git.js";
import { removeGitLinks } from "./links.js";

/**
 * Runs git in a sandbox wherever it is run in one workspace, since that workspace's config can name
 * any program as a filter. A file beside the workspace makes every other process do the same.
 */
export class Confinement implements GitConfinement {
  readonly folder: string;
  #sandbox: Sandbox | Promise<Sandbox> | undefined;
  #runningCount = 0;
  #isHeld = false;

  /** Undefined if there is no sandbox, and the workspace has never had one. */
  static open(folder: string, sandbox: Sandbox | undefined): Confinement | undefined {
    return sandbox || existsSync(`${folder}.sandbox`)
      ? new Confinement(folder, sandbox)
      : undefined;
  }

  private constructor(folder: string, sandbox: Sandbox | undefined) {
    this.folder = folder;
    this.#sandbox = sandbox;
    if (!confinements.has(folder)) confinements.set(folder, this);
  }

  /** Call it before changing the workspace, when nobody else is at work in it. */
  hold(): void {
    this.#isHeld = true;
    confinements.set(this.folder, this);
    removeGitLinks(this.folder);
    if (!this.#sandbox || !("options" in this.#sandbox) || existsSync(this.#file)) return;
    const { secrets: _secrets, userEnv: _userEnv, ...options } = this.#sandbox.options;
    writeFileSync(`${this.#file}.draft`, JSON.stringify(options), { mode: 0o600, flush: true });
    renameSync(`${this.#file}.draft`, this.#file);
  }

  async run<Value>(start: (wrap: Wrapper) => Promise<Value>): Promise<Value> {
    this.#sandbox ??= import("@tasks/sandbox").then(({ createSandbox }) =>
      createSandbox(JSON.parse(readFileSync(this.#file, "utf8"))),
    );
    this.#runningCount++;
    try {
      return await start((await this.#sandbox).wrap({ workspace: this.folder, killOnExit: true }));
    } finally {
      // A filter may have left links. One that still runs could swap a folder during the walk.
      if (--this.#runningCount === 0 && this.#isHeld) removeGitLinks(this.folder);
    }
  }

  /** Passes `fetch` the command with which git is to read from the workspace. */
  withUploadPack(fetch: (command: string) => Promise<void>): Promise<void> {
    return this.run((wrap) => {
      const given = { PATH: process.env.PATH, GIT_PROTOCOL: "version=2" };
      const { argv, env } = wrap({ argv: ["git", "upload-pack"], cwd: this.folder, env: given });
      const variables = Object.entries(env).flatMap(([name, value]) =>
        value ? `${name}=${value}` : [],
      );
      return fetch(formatCommand(["env", "-i", ...variables, ...argv]));
    });
  }

  remove(): void {
    confinements.delete(this.folder);
    rmSync(this.#file, { force: true });
  }

  get #file(): string {
    return `${this.folder}.sandbox`;
  }
}
