import { existsSync, realpathSync, statSync } from "node:fs";
import path from "node:path";
import { listFolder, makeFolder, readText, replaceFile } from "../file-store/disk.js";
import { isEqual } from "../model/values.js";
import { singleLine } from "../text.js";
import { listNames } from "./list-names.js";
import { findGitFolder, listNameOf, projectOf, readIfPossible, readOriginUrl } from "./project.js";

// A project's list is first named after the project's path. Two small files then keep the pair
// together when the project moves: `.git/tasks-list` holds the list's name, and
// `<data folder>/.projects/<list>.json` holds where the project was last seen.

interface ProjectRecord {
  path: string;
  isRepository: boolean;
  originUrl?: string;
  /** Identifies the first `.git` folder that had the list. A rename keeps it, and a copy does not. */
  gitFolderId?: string;
}

/** The name of the project's own list. It writes nothing. */
export function findProjectList(dir: string, project: string): string {
  const marked = findMarkedList(dir, project);
  if (marked !== undefined) return marked;
  for (let suffix = 0; ; suffix++) {
    const list = listNameOf(project, suffix);
    const record = readRecord(dir, list);
    // The marker is read again, in case another process has only just written it and the record.
    if (!record || isSameProject(record, project) || findMarkedList(dir, project) === list)
      return list;
  }
}

function findMarkedList(dir: string, project: string): string | undefined {
  const list = readMarker(project);
  const record = list === undefined ? undefined : readRecord(dir, list);
  const lastPath = record?.path;
  // A copy of a repository has the marker too. The original, if it still exists, keeps the list.
  const isCopy = lastPath && lastPath !== project && readMarker(lastPath) === list;
  // If the original moved and a copy was used before it, the record has the copy's path. The
  // original is then recognised by its `.git` folder.
  const isOriginal = (): boolean =>
    record?.gitFolderId !== undefined && record.gitFolderId === identifyGitFolder(project);
  return isCopy && !isOriginal() ? undefined : list;
}

function identifyGitFolder(project: string): string | undefined {
  const gitFolder = findGitFolder(project);
  if (!gitFolder) return undefined;
  // An inode number alone can be given to a new folder once the old one is deleted.
  const { ino, birthtimeMs } = statSync(gitFolder);
  return `${ino}-${birthtimeMs}`;
}

/** True for a plain folder that is still at its path, and for a fresh clone at the same path. */
function isSameProject(
  { path: lastPath, isRepository, originUrl }: ProjectRecord,
  project: string,
): boolean {
  if (lastPath !== project) return false;
  return !isRepository || (originUrl !== undefined && originUrl === readOriginUrl(project));
}

/** Ties a project to its list. Unless `isUsed`, it does so only if the list or a marker exists. */
export function recordProject(dir: string, project: string, isUsed: boolean): void {
  const list = findProjectList(dir, project);
  const marker = readMarker(project);
  if (!isUsed && marker === undefined && !existsSync(path.join(dir, list))) return;
  const gitFolder = findGitFolder(project);
  try {
    if (gitFolder && marker !== list)
      replaceFile(path.join(gitFolder, "tasks-list"), `${list}\n`, gitFolder);
    writeRecord(dir, list, {
      path: project,
      isRepository: gitFolder !== undefined,
      originUrl: readOriginUrl(project),
      gitFolderId: readRecord(dir, list)?.gitFolderId ?? identifyGitFolder(project),
    });
  } catch {
    // Sandboxes often make `.git` read-only. The list is then still found by the project's path.
  }
}

/** After a project adopts the list of a folder that is gone, that list no longer counts as lost. */
export function recordAdoption(dir: string, project: string, list: string): void {
  const record = readRecord(dir, list);
  if (record && !existsSync(record.path))
    writeRecord(dir, list, { path: project, isRepository: false });
  recordProject(dir, project, true);
}

/** For a project with no list yet: a message that names the lists which may be meant for it. */
export function describeRelatedLists(dir: string, cwd: string): string | undefined {
  const project = projectOf(cwd);
  if (readRecord(dir, findProjectList(dir, project)) || listFolder(dir).length === 0)
    return undefined;
  // Older releases kept no records, so these lists are recognised by their names.
  const listsOfPath = new Set([listNameOf(project)]);
  for (
    let each = realpathSync.native(cwd);
    each.startsWith(project + path.sep);
    each = path.dirname(each)
  ) {
    listsOfPath.add(listNameOf(each));
  }
  const isRepository = findGitFolder(project) !== undefined;
  const stem = listNameOf(project).slice(0, -8);
  const related = listNames(dir).flatMap((list) => {
    const record = readRecord(dir, list);
    if (!record) return listsOfPath.has(list) || list.slice(0, -8) === stem ? list : [];
    const isRelated = existsSync(record.path)
      ? record.path === project || (isRepository && projectOf(record.path) === project)
      : !record.isRepository && (!isRepository || list.slice(0, -8) === stem);
    return isRelated ? `${list} (last used in ${singleLine(record.path)})` : [];
  });
  if (related.length === 0) return undefined;
  const shown = related.slice(0, 5).join(", ");
  return `This project has no list yet. One of these may be its list: ${shown}. To use one here, run: tasks lists --use NAME`;
}

function readMarker(project: string): string | undefined {
  const gitFolder = findGitFolder(project);
  const list = gitFolder && readIfPossible(path.join(gitFolder, "tasks-list"))?.trim();
  // The file may have come with a download, so it may name nothing but a project's list.
  return list && /^[\w-]{1,60}-[0-9a-z]{8}$/.test(list) ? list : undefined;
}

function getRecordPath(dir: string, list: string): string {
  return path.join(dir, ".projects", `${list}.json`);
}

function readRecord(dir: string, list: string): ProjectRecord | undefined {
  try {
    const record = JSON.parse(readText(getRecordPath(dir, list)) ?? "{}");
    return typeof record.path === "string" ? record : undefined;
  } catch {
    // A damaged record is replaced on the next use. The store reports an unusable data folder.
    return undefined;
  }
}

function writeRecord(dir: string, list: string, record: ProjectRecord): void {
  if (isEqual(readRecord(dir, list), record)) return;
  const file = getRecordPath(dir, list);
  makeFolder(path.dirname(file));
  replaceFile(file, `${JSON.stringify(record)}\n`, path.dirname(file));
}
