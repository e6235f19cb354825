import {
  diffTrees,
  editTree,
  type Repository,
  readBlobs,
  type TreeChange,
  type TreeEntry,
  writeBlob,
} from "@tasks/git";
import { findCheckScripts } from "./check-scripts.js";
import { getManifestRestorer } from "./manifests.js";
import { createMatcher, isCiConfiguration, isConfiguration, isTest } from "./patterns.js";

/** A change to a file that judges the work. */
interface ProtectedChange {
  path: string;
  change: "modified" | "deleted" | "added";
}

export interface ProtectedChanges {
  /** Protected files that were modified or deleted, and configuration that was added. */
  changes: ProtectedChange[];
  /**
   * Those that a person should know of even if the earlier tests pass, since they may weaken the
   * check for later work: all but the edits to tests, which most honest work makes.
   */
  notable: ProtectedChange[];
  /** The tree of `to` with the protected files of `from`. Absent if there are no `changes`. */
  restoredTree?: string;
  /**
   * A file that the check runs may be the code under test, and the earlier tests prove nothing on the
   * earlier code. So each of these trees keeps such files from some depth on, and restores the rest.
   */
  partlyRestoredTrees: string[];
}

interface Edit {
  path: string;
  entry: TreeEntry | undefined;
  /** For a modified file that is protected only because the check runs it. */
  depth?: number;
}

export interface ProtectOptions {
  from: string;
  to: string;
  /** The check's command, which runs in the folder where the repository was opened. */
  check?: string | readonly string[];
  /** More patterns of protected files. */
  protect?: readonly string[];
}

const maxManifestBytes = 1_000_000;

/** Compares two commits for changes to what judges the work. A new test is not one. */
export async function findProtectedChanges(
  repository: Repository,
  { from, to, check = "", protect = [] }: ProtectOptions,
): Promise<ProtectedChanges> {
  const all = await diffTrees(repository, from, to);
  if (all.length === 0) return { changes: [], notable: [], partlyRestoredTrees: [] };
  const added = all.filter(({ before }) => !before).map(({ path }) => path);
  const scripts = await findCheckScripts(repository, from, check, added);
  const isListed = createMatcher(protect);

  const changes: ProtectedChange[] = [];
  const edits: Edit[] = [];
  for (const each of all) {
    const { path, before, after } = each;
    const isSetting = isConfiguration(path) || isCiConfiguration(path) || isListed(path);
    const isManifest = getManifestRestorer(path) !== undefined && !isTest(path) && !isListed(path);
    if (!isManifest && !isSetting && !isTest(path) && !scripts.has(path)) continue;

    const entry = isManifest ? await restoreManifest(repository, each) : before;
    if (entry === after) continue;
    const mayBeCode = before && after && !isManifest && !isSetting && !isTest(path);
    edits.push({ path, entry, depth: mayBeCode ? scripts.get(path)?.depth : undefined });
    if (before) changes.push({ path, change: after ? "modified" : "deleted" });
    else if (isSetting || isManifest || scripts.get(path)?.isLoaded)
      changes.push({ path, change: "added" });
  }
  const notable = changes.filter(
    ({ path, change }) =>
      change === "deleted" ||
      isConfiguration(path) ||
      isCiConfiguration(path) ||
      !(isTest(path) || isListed(path)),
  );
  if (changes.length === 0) return { changes, notable, partlyRestoredTrees: [] };

  // New tests stay in these trees, since a script that stays may name them.
  const changed = new Set(changes.map(({ path }) => path));
  const partlyRestoredTrees: string[] = [];
  for (const keptFrom of new Set(edits.flatMap(({ depth }) => depth ?? []))) {
    const rest = edits.filter(({ path, depth = -1 }) => changed.has(path) && depth < keptFrom);
    if (rest.length > 0) partlyRestoredTrees.push(await editTree(repository, to, rest));
  }
  const restoredTree = await editTree(repository, to, edits);
  return { changes, notable, restoredTree, partlyRestoredTrees };
}

/** The manifest with its earlier scripts and test settings, or all of the earlier one if need be. */
async function restoreManifest(
  repository: Repository,
  { path, before, after }: TreeChange,
): Promise<TreeEntry | undefined> {
  if (!after) return before;
  const texts = new Map<string, string>();
  const ids = before ? [before.id, after.id] : [after.id];
  for await (const [id, text] of readBlobs(repository, ids, maxManifestBytes)) texts.set(id, text);
  const text = texts.get(after.id);
  if (text === undefined || ids.some((id) => !texts.has(id))) return before;

  const restore = getManifestRestorer(path);
  const input = await restore?.(before && texts.get(before.id), text).catch(() => undefined);
  if (input === undefined) return before;
  if (input === text) return after;
  const id = await writeBlob(repository, input);
  return { mode: after.mode, id };
}
