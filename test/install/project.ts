import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { inject, type TestContext } from "vitest";
import { root } from "./packages.js";

/** What npm needs of the machine's variables in order to reach its registry. */
const networkSetting = /proxy|cert|ssl|^npm_config_(registry|cafile)$/i;

/** An empty project outside the checkout, with a home of its own. */
export class Project {
  readonly folder: string;
  readonly env: Record<string, string>;

  constructor({ onTestFinished }: TestContext) {
    const home = mkdtempSync(path.join(tmpdir(), "tasks-install-"));
    onTestFinished(() => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
    this.folder = path.join(home, "project");
    mkdirSync(this.folder);
    this.write("package.json", '{ "private": true, "type": "module" }');
    const installed = [path.join(home, "bin"), path.join(this.folder, "node_modules", ".bin")];
    const inherited = (process.env.PATH ?? "")
      .split(path.delimiter)
      .filter((folder) => !(folder.startsWith(root) && folder.includes("node_modules")));
    this.env = { HOME: home, PATH: [...installed, ...inherited].join(path.delimiter) };
  }

  write(name: string, text: string): void {
    writeFileSync(path.join(this.folder, name), text);
  }

  /** `npm install`, with the home as the place for `--global`. */
  async install(...args: string[]): Promise<void> {
    const network = Object.entries(process.env).filter(([name]) => networkSetting.test(name));
    const options = ["--no-audit", "--no-fund", `--@tasks:registry=${inject("registry")}`];
    await this.#execute("npm", ["install", ...options, ...args], {
      ...Object.fromEntries(network),
      ...inject("caches"),
      npm_config_userconfig: process.env.npm_config_userconfig ?? path.join(homedir(), ".npmrc"),
      npm_config_prefix: this.env.HOME,
      npm_config_prefer_offline: "true",
      ...this.env,
    });
  }

  /** Resolves to what the program prints, and rejects when it fails. */
  run(program: string, ...args: string[]): Promise<string> {
    return this.#execute(program, args, this.env);
  }

  async #execute(program: string, args: string[], env: NodeJS.ProcessEnv): Promise<string> {
    const { stdout } = await promisify(execFile)(program, args, { cwd: this.folder, env }).catch(
      (error) => Promise.reject(Object.assign(error, { message: error.message + error.stdout })),
    );
    return stdout;
  }
}
