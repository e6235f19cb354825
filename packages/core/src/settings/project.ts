import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import path from "node:path";
import { shortHash } from "../short-hash.js";

/** The top of the git working tree that holds a folder, or else the folder. Links are resolved. */
export function findCheckoutRoot(folder: string): string {
  const start = realpathSync.native(folder);
  for (let root = start; ; root = path.dirname(root)) {
    if (statSync(path.join(root, ".git"), { throwIfNoEntry: false })) return root;
    if (root === path.dirname(root)) return start;
  }
}

/** The git repository that holds a folder, the same from each of its worktrees; else the folder. */
export function projectOf(folder: string): string {
  const root = findCheckoutRoot(folder);
  const dotGit = path.join(root, ".git");
  const isLinked = statSync(dotGit, { throwIfNoEntry: false })?.isFile();
  return (isLinked ? findMainCheckout(dotGit) : findWorkspaceOrigin(dotGit)) ?? root;
}

/** A workspace is a repository of its own, and names the checkout that it was made from. */
function findWorkspaceOrigin(gitFolder: string): string | undefined {
  const file = path.join(gitFolder, "tasks-origin");
  const origin = existsSync(file) ? readFileSync(file, "utf8") : undefined;
  return origin && existsSync(origin) ? projectOf(origin) : undefined;
}

/** Read from git's own files, since starting git would cost more than the whole command. */
function findMainCheckout(dotGitFile: string): string | undefined {
  const pointer = /^gitdir:\s*(.+?)\s*$/m.exec(readFileSync(dotGitFile, "utf8"))?.[1];
  if (pointer === undefined) return undefined;
  const gitFolder = path.resolve(path.dirname(dotGitFile), pointer);
  if (!existsSync(gitFolder)) return undefined;
  const commonFile = path.join(gitFolder, "commondir");
  const toCommon = existsSync(commonFile) ? readFileSync(commonFile, "utf8").trim() : ".";
  const common = realpathSync.native(path.resolve(gitFolder, toCommon));
  // A bare repository or a submodule has no checkout around its git folder, which then stands for it.
  return path.basename(common) === ".git" ? path.dirname(common) : common;
}

/** The git folder of a project that `projectOf` returned, if it is a repository. */
export function findGitFolder(project: string): string | undefined {
  const isGitFolder = (folder: string): boolean =>
    existsSync(path.join(folder, "HEAD")) && existsSync(path.join(folder, "objects"));
  return [path.join(project, ".git"), project].find(isGitFolder);
}

/** The URL of the remote named origin, without any user name or token. */
export function readOriginUrl(project: string): string | undefined {
  const gitFolder = findGitFolder(project);
  const config = (gitFolder && readIfPossible(path.join(gitFolder, "config"))) ?? "";
  const section = config.split(/^\s*\[/m).find((each) => each.startsWith('remote "origin"]'));
  return /^\s*url\s*=\s*(.+?)\s*$/m.exec(section ?? "")?.[1]?.replace(/\/\/[^/]*@/, "//");
}

/** The repository may belong to another user, whose files we cannot read. */
export function readIfPossible(file: string): string | undefined {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return undefined;
  }
}

/**
 * The name that a project's list gets when it is created at this path. It uses only characters that
 * Claude Code keeps. `suffix` gives further names, for when another project has had the path.
 */
export function listNameOf(project: string, suffix = 0): string {
  const name = path
    .basename(project)
    .replace(/[^\w-]+/g, "-")
    .replace(/^-+|-+$/g, "");
  return `${name.slice(0, 60) || "project"}-${shortHash(suffix ? `${project}\0${suffix}` : project).slice(0, 8)}`;
}
