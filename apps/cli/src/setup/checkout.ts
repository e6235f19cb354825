import { spawnSync } from "node:child_process";
import { realpathSync } from "node:fs";
import path from "node:path";
import { type FileChange, readIfPresent } from "./config-file.js";

function git(cwd: string, ...args: string[]): string | undefined {
  const { status, stdout } = spawnSync("git", args, { cwd, encoding: "utf8" });
  return status === 0 ? stdout.replace(/\r?\n$/, "") : undefined;
}

/** The top of the working tree that holds the current folder, or that folder outside git. */
export function currentCheckout(): string {
  return realpathSync.native(git(".", "rev-parse", "--show-toplevel") ?? ".");
}

export function isLinkedWorktree(): boolean {
  const [own, common] = ["--git-dir", "--git-common-dir"].map((flag) =>
    path.resolve(git(".", "rev-parse", flag) ?? "."),
  );
  return own !== common;
}

const marker = "# Added by tasks setup: this file holds paths of one machine";

/** Keeps a file that setup creates out of commits, without a change to anything that git tracks. */
export function planExclusion(root: string, created: FileChange, remove: boolean): FileChange[] {
  const excludes = git(root, "rev-parse", "--git-path", "info/exclude");
  if (excludes === undefined) return [];
  const file = path.resolve(root, excludes);
  const name = path.relative(root, created.file).replaceAll(path.sep, "/");
  const lines = `${marker}\n/${name}\n`;
  const before = readIfPresent(file);
  const text = before ?? "";
  const change = { file, holds: `a line that keeps ${name} out of git`, before };
  if (remove) return text.includes(lines) ? [{ ...change, after: text.replace(lines, "") }] : [];
  if (created.before !== undefined || git(root, "check-ignore", name) !== undefined) return [];
  return [{ ...change, after: `${text}${/[^\n]$/.test(text) ? "\n" : ""}${lines}` }];
}
