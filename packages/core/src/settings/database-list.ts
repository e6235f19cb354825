import { existsSync, symlinkSync } from "node:fs";
import path from "node:path";
import { makeFolder, replaceFile } from "../file-store/disk.js";
import { shortHash } from "../short-hash.js";
import { listNameOf, readIfPossible, readOriginUrl } from "./project.js";

// In a database, a repository's list is named after its origin URL, so that all clones share it. A
// clone that already has a list there under its own name keeps that. Once a clone has used a list,
// `<data folder>/.projects/<own name>.<database>` holds the choice.

/** A project, with the name that its list has in files. */
export interface DatabaseProject {
  dir: string;
  project: string;
  ownList: string;
  databaseUrl: string;
}

/** The list's name as far as local files tell. It writes nothing. */
export function findDatabaseList(place: DatabaseProject): string {
  const origin = readOriginUrl(place.project);
  if (origin === undefined) return readChoice(place) ?? place.ownList;
  return readChoice(place) ?? listNameOf(normalizeOriginUrl(origin, place.project));
}

/** The same text for a repository's HTTPS, SSH and `host:path` addresses. */
function normalizeOriginUrl(url: string, project: string): string {
  const address = url.replace(/^"(.*)"$/, "$1").replace(/^file:\/\//, "");
  const [, host, name] =
    /^[\w+]+:\/\/([^/]+?)(?::\d*)?\/(.*)$/.exec(address) ??
    /^(?:[^/@]*@)?([^/:]{2,}):\/?(.*)$/.exec(address) ??
    [];
  const location = host ? `${host}/${name}`.toLowerCase() : path.resolve(project, address);
  return location.replace(/\/*(?:\.git)?\/*$/, "");
}

export function readChoice(place: DatabaseProject): string | undefined {
  return readIfPossible(getChoicePath(place))?.trim() || undefined;
}

export function recordChoice(place: DatabaseProject, list: string): void {
  const file = getChoicePath(place);
  try {
    makeFolder(path.dirname(file));
    replaceFile(file, `${list}\n`, path.dirname(file));
  } catch {
    // With a read-only data folder, the choice is made again each time.
  }
}

/** A project that moves from files to a database keeps its hooks and runs. */
export function shareOwnFolder({ dir, ownList }: DatabaseProject, list: string): void {
  if (!existsSync(path.join(dir, ownList)) || existsSync(path.join(dir, list))) return;
  try {
    symlinkSync(ownList, path.join(dir, list), "junction");
  } catch {
    // Another process was quicker, or the data folder is read-only.
  }
}

function getChoicePath({ dir, ownList, databaseUrl }: DatabaseProject): string {
  const database = databaseUrl.trim().replace(/^.*@|\?.*$/g, "");
  return path.join(dir, ".projects", `${ownList}.${shortHash(database).slice(0, 8)}`);
}
