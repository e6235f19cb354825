import { existsSync, linkSync, rmSync } from "node:fs";
import path from "node:path";
import { hashFile } from "./files.js";
import { isPrepared, type PreparedFiles } from "./prepared-files.js";
import { findNestedWork, listGitlinks, type WorkProblem } from "./problems.js";
import { git, splitOutput } from "./run-git.js";
import { readIndex, readStatus, type Status } from "./status.js";

/** The files of a workspace as a git tree. */
export interface Snapshot {
  tree: string;
  /** An index file that matches the tree. */
  indexFile: string;
  status: Status;
  problems: WorkProblem[];
  /** It has no checked-out submodule and no hidden index entry, which a reset would not undo. */
  isReusable: boolean;
  /** The tree is that of HEAD. */
  isClean: boolean;
}

/** Writes the tree through an index of its own, so that an unfinished merge or rebase is not disturbed. */
export async function takeSnapshot(
  folder: string,
  base: string,
  prepared: PreparedFiles,
  indexName = "tasks-index",
): Promise<Snapshot> {
  const [status, { gitlinks, hidden }] = await Promise.all([readStatus(folder), readIndex(folder)]);
  const indexFile = path.join(folder, ".git", indexName);
  for (const file of [indexFile, `${indexFile}.lock`]) rmSync(file, { force: true });
  // A link keeps the file's time, which git needs to notice edits made in the same second.
  linkSync(path.join(folder, ".git", "index"), indexFile);
  const env = { GIT_INDEX_FILE: indexFile };
  const updateIndex = async (flags: string[], files: string[]): Promise<void> => {
    if (files.length === 0) return;
    const input = `${files.join("\0")}\0`;
    await git(folder, ["update-index", ...flags, "-z", "--stdin"], { env, input });
  };
  const exists = (file: string): boolean => existsSync(path.join(folder, file));

  const submodules = await listGitlinks(folder, base, [...gitlinks.keys()]);
  // A nested repository that was staged, and has since lost its `.git`, is an ordinary folder again.
  const dissolved = [...gitlinks.keys()].filter(
    (name) => !submodules.has(name) && !exists(`${name}/.git`),
  );
  const untrackedRepositories = status.untracked
    .filter((name) => name.endsWith("/"))
    .map((name) => name.slice(0, -1));
  const nested = [...gitlinks.keys(), ...untrackedRepositories].filter(
    (name) => !dissolved.includes(name) && !isPrepared(prepared, name),
  );

  await updateIndex(["--force-remove"], dissolved);
  await updateIndex(["--no-assume-unchanged"], hidden);
  await updateIndex(["--no-skip-worktree"], hidden.filter(exists));
  const isClean =
    status.changed.length + status.untracked.length + dissolved.length + hidden.length === 0;
  if (!isClean) {
    const setUpEdits = status.changed.filter(
      (name) => prepared.edits?.[name] === hashFile(path.join(folder, name)),
    );
    const exclusions = [...untrackedRepositories, ...setUpEdits].map(
      (name) => `:(exclude,literal)${name}`,
    );
    const input = [".", ...exclusions].join("\0");
    await git(folder, ["add", "--all", "--pathspec-from-file=-", "--pathspec-file-nul"], {
      env,
      input,
    });
  }
  if (Object.keys(prepared.fileCounts).length > 0) {
    const args = ["diff-index", "--cached", "--name-only", "--diff-filter=A", "-z", base];
    const added = splitOutput(await git(folder, args, { env }), "\0");
    await updateIndex(
      ["--force-remove"],
      added.filter((file) => isPrepared(prepared, file)),
    );
  }
  return {
    tree: await git(folder, ["write-tree"], { env }),
    indexFile,
    status,
    isClean,
    problems: await findNestedWork(folder, base, nested),
    isReusable: hidden.length === 0 && !nested.some((name) => exists(`${name}/.git`)),
  };
}
