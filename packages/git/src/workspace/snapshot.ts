import { existsSync, linkSync, rmSync } from "node:fs";
import path from "node:path";
import { hashFile } from "../files.js";
import { toFilePath } from "../paths.js";
import { git, splitOutput } from "../run-git.js";
import { readIndex, readStatus, type Status } from "../status.js";
import { isPrepared, type PreparedFiles } from "./prepared-files.js";
import { findNestedWork, listGitlinks, type WorkProblem } from "./problems.js";
import { comparePrepared } from "./set-up.js";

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

interface SnapshotOptions {
  base: string;
  prepared: PreparedFiles;
  /** A file in `.git` for the snapshot's index. */
  indexName: string;
  /** Variables for the commands that write objects. */
  env?: NodeJS.ProcessEnv;
}

/** Writes the tree through an index of its own, so that an unfinished merge or rebase is not disturbed. */
export async function takeSnapshot(folder: string, options: SnapshotOptions): Promise<Snapshot> {
  const { base, prepared } = options;
  const indexFile = path.join(folder, ".git", options.indexName);
  for (const file of [indexFile, `${indexFile}.lock`]) rmSync(file, { force: true });
  // A link keeps the file's time, which git needs to notice edits made in the same second.
  linkSync(path.join(folder, ".git", "index"), indexFile);
  const env = { ...options.env, GIT_INDEX_FILE: indexFile };
  const updateIndex = async (flags: string[], files: string[]): Promise<void> => {
    if (files.length === 0) return;
    await git(folder, ["update-index", ...flags, "-z", "--stdin"], {
      env,
      input: `${files.join("\0")}\0`,
    });
  };
  const exists = (file: string): boolean => existsSync(toFilePath(folder, file));

  let [status, { gitlinks, hidden }] = await Promise.all([readStatus(folder), readIndex(folder)]);
  const submodules = await listGitlinks(folder, base, [...gitlinks.keys()]);
  // A nested repository that was staged, and has since lost its `.git`, is an ordinary folder again.
  const dissolved = [...gitlinks.keys()].filter(
    (name) => !submodules.has(name) && !exists(`${name}/.git`),
  );
  if (dissolved.length + hidden.length > 0) {
    await updateIndex(["--force-remove"], dissolved);
    await updateIndex(["--no-assume-unchanged"], hidden);
    await updateIndex(["--no-skip-worktree"], hidden.filter(exists));
    status = await readStatus(folder, env);
  }

  const isSetUpEdit = (name: string): boolean =>
    prepared.edits?.[name] !== undefined &&
    prepared.edits[name] === hashFile(toFilePath(folder, name));
  const deleted = new Set(status.deleted);
  const changed = status.changed.filter((name) => !isSetUpEdit(name));
  const newFiles = status.untracked.filter((name) => !name.endsWith("/"));
  await updateIndex(
    ["--force-remove"],
    changed.filter((name) => deleted.has(name)),
  );
  await updateIndex(
    ["--add", "--remove", "--replace"],
    [...changed.filter((name) => !deleted.has(name)), ...newFiles],
  );
  if (prepared.paths.length > 0) {
    const args = ["diff-index", "--cached", "--name-only", "--diff-filter=A", "-z", base];
    const added = splitOutput(await git(folder, args, { env }), "\0");
    const inPrepared = added.filter((file) => isPrepared(prepared, file));
    // A file that the attempt has added to a folder of the set-up, and shown to git, is its work.
    const own = { paths: inPrepared.length > 0 ? (await comparePrepared(folder)).added : [] };
    await updateIndex(
      ["--force-remove"],
      inPrepared.filter((file) => !isPrepared(own, file)),
    );
  }

  const newRepositories = status.untracked
    .filter((name) => name.endsWith("/"))
    .map((name) => name.slice(0, -1));
  const nested = [...gitlinks.keys(), ...newRepositories].filter(
    (name) => !dissolved.includes(name) && !isPrepared(prepared, name),
  );
  return {
    tree: await git(folder, ["write-tree"], { env }),
    indexFile,
    status,
    isClean: status.changed.length + newFiles.length === 0,
    problems: await findNestedWork(folder, base, nested),
    isReusable: hidden.length === 0 && !nested.some((name) => exists(`${name}/.git`)),
  };
}
