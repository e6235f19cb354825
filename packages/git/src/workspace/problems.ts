import { existsSync, readdirSync } from "node:fs";
import path from "node:path";
import { formatPaths } from "../paths.js";
import { git, runGit, splitOutput } from "../run-git.js";
import { readGitFile } from "./stray-commits.js";

/** A reason why the files of a workspace cannot be merged as they are. */
export interface WorkProblem {
  kind: "unfinished" | "markers" | "stray_commit" | "foreign_commits" | "nested_repository";
  /** Names the cause, and says how to put it right. */
  message: string;
}

const operations = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  sequencer: "cherry-pick",
  MERGE_HEAD: "merge",
  BISECT_LOG: "bisect",
};

/** `ownMerge` is a commit that the workspace itself is merging, which it will conclude. */
export function findUnfinishedOperation(folder: string, ownMerge?: string): WorkProblem[] {
  const isOwnMerge = readGitFile(folder, "MERGE_HEAD").trim() === ownMerge;
  const [, operation] =
    Object.entries(operations).find(
      ([file]) =>
        existsSync(path.join(folder, ".git", file)) && !(file === "MERGE_HEAD" && isOwnMerge),
    ) ?? [];
  if (!operation) return [];
  return [{ kind: "unfinished", message: `A git ${operation} is unfinished. Finish or abort it` }];
}

/** Compares counts, so that a file which already held markers, such as a test's, can be edited. */
export async function findConflictMarkers(
  folder: string,
  base: string,
  tree: string,
): Promise<WorkProblem[]> {
  const marker = "(<{7,}|>{7,}) [^ <>]";
  const flags = ["-r", "-p", "-U0", "-M", "--no-prefix", "--text", `-G^${marker}`];
  const patch = await git(folder, ["diff-tree", ...flags, base, tree]);
  const files = patch.split(/^diff --git /m).flatMap((section) => {
    const count = (sign: string): number =>
      section.match(RegExp(`^${sign}${marker}`, "gm"))?.length ?? 0;
    return count("\\+") > count("-") ? (section.match(/^\+\+\+ (.*?)\t?$/m)?.[1] ?? []) : [];
  });
  if (files.length === 0) return [];
  return [
    {
      kind: "markers",
      message: `Conflict markers are left in ${formatPaths(files)}. Resolve them`,
    },
  ];
}

/** Finds work in nested repositories, which a commit of the outer one cannot hold. */
export async function findNestedWork(
  folder: string,
  base: string,
  paths: string[],
): Promise<WorkProblem[]> {
  const problems: WorkProblem[] = [];
  for (const name of paths) {
    const cause = await describeNestedWork(folder, base, name);
    if (cause) problems.push({ kind: "nested_repository", message: cause });
  }
  return problems;
}

async function describeNestedWork(
  folder: string,
  base: string,
  name: string,
): Promise<string | undefined> {
  const nested = path.join(folder, name);
  const cannotLand = `The submodule ${name} holds changes, which cannot be merged from here. Push them to its own remote, or undo them`;
  if (!existsSync(path.join(nested, ".git")))
    return isFilledFolder(nested) ? cannotLand : undefined;
  if (!(await listSubmodules(folder)).includes(name)) {
    return `${name} is a git repository of its own, so its files cannot be merged. Remove ${name}/.git`;
  }
  const recorded = (await listGitlinks(folder, base, [name])).get(name);
  const published = ["--not", "--remotes", "--tags", ...(recorded ? [recorded] : [])];
  const [changes, unpushed] = await Promise.all([
    git(nested, ["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none"]),
    git(nested, ["rev-list", "-1", "--ignore-missing", "HEAD", "--all", ...published]),
  ]);
  return changes || unpushed ? cannotLand : undefined;
}

async function listSubmodules(folder: string): Promise<string[]> {
  const args = ["config", "-z", "--file", ".gitmodules", "--get-regexp", "\\.path$"];
  const { stdout } = await runGit(folder, args, { answers: [1] });
  return splitOutput(stdout, "\0").map((entry) => entry.slice(entry.indexOf("\n") + 1));
}

/** Those of `paths` that are submodules in a commit, each with its recorded commit. */
export async function listGitlinks(
  folder: string,
  commit: string,
  paths: string[],
): Promise<Map<string, string>> {
  if (paths.length === 0) return new Map();
  const output = await git(folder, [
    "--literal-pathspecs",
    "ls-tree",
    "-z",
    commit,
    "--",
    ...paths,
  ]);
  const links = [...output.matchAll(/160000 commit (\w+)\t([^\0]+)/g)];
  return new Map(links.map(([, target = "", name = ""]) => [name, target]));
}

export function isFilledFolder(folder: string): boolean {
  try {
    return readdirSync(folder).length > 0;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ENOTDIR") return false;
    throw error;
  }
}
