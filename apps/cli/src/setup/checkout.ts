import { spawnSync } from "node:child_process";
import path from "node:path";
import { type FileChange, readIfPresent } from "@tasks/project/file-edit";

function git(cwd: string, ...args: string[]): string | undefined {
  const { status, stdout } = spawnSync("git", args, { cwd, encoding: "utf8" });
  return status === 0 ? stdout.replace(/\r?\n$/, "") : undefined;
}

export function isLinkedWorktree(): boolean {
  const [own, common] = ["--git-dir", "--git-common-dir"].map((flag) =>
    path.resolve(git(".", "rev-parse", flag) ?? "."),
  );
  return own !== common;
}

const marker = "# Added by tasks setup: this file holds paths of one machine";

/**
 * Adds a line to `.git/info/exclude` for a project file that setup creates. Removal deletes both
 * the line and the file, unless the user has added to the file.
 */
export function withGitExclusion(root: string, change: FileChange, remove: boolean): FileChange[] {
  const excludes = git(root, "rev-parse", "--git-path", "info/exclude");
  if (excludes === undefined) return [change];
  const file = path.resolve(root, excludes);
  const name = path.relative(root, change.file).replaceAll(path.sep, "/");
  const lines = `${marker}\n/${name}\n`;
  const before = readIfPresent(file);
  const text = before ?? "";
  const exclusion = { file, summary: `a line that keeps ${name} out of git`, before };
  if (remove) {
    if (!text.includes(lines) || change.after?.trim() !== "{}") return [change];
    return [
      { ...change, after: undefined },
      { ...exclusion, after: text.replace(lines, "") },
    ];
  }
  if (change.before !== undefined || git(root, "check-ignore", name) !== undefined) return [change];
  return [change, { ...exclusion, after: `${text}${/[^\n]$/.test(text) ? "\n" : ""}${lines}` }];
}
