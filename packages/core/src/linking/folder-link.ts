import {
  chmodSync,
  existsSync,
  lstatSync,
  readlinkSync,
  realpathSync,
  renameSync,
  symlinkSync,
} from "node:fs";
import path from "node:path";
import {
  getErrorCode,
  listFolder,
  makeFolder,
  removeFile,
  syncFolder,
  uniqueToken,
} from "../file-store/disk.js";
import { Layout, parseTaskFileNames } from "../file-store/layout.js";
import type { Locks } from "../file-store/locks/locks.js";
import { withListLock } from "../file-store/locks/with-list-lock.js";
import { shareFileStore } from "../file-store/shared-stores.js";
import { Hooks } from "../hooks/hooks.js";
import { dumpList, loadBackup } from "../operations/backup.js";
import { Session } from "../operations/session.js";
import { removeMergedFolder, tryRename } from "./merged-folder.js";

/** The list that a link should lead to, and who is asking. */
export interface Destination {
  folder: string;
  agent: string;
  warn: (message: string) => void;
}

export interface Link {
  path: string;
  /** What the link holds: the destination's path, absolute or from the link's own folder. */
  target: string;
  /** Called before a link that leads elsewhere is replaced. Throw to keep that link. */
  beforeReplacing?: (oldTarget: string) => void;
}

export function isSameFolder(a: string, b: string): boolean {
  return existsSync(a) && existsSync(b) && realpathSync.native(a) === realpathSync.native(b);
}

/** Turns a path into a link to a list. A list that is at that path now is merged into it. */
export async function linkFolder(link: Link, destination: Destination): Promise<void> {
  const { folder } = destination;
  if (isSameFolder(link.path, folder)) return;
  await withListLock(new Layout(path.join(path.dirname(folder), ".linking")), async () => {
    makeFolder(path.dirname(link.path));
    // Another program may recreate the folder just before the link is in place.
    while (!isSameFolder(link.path, folder)) {
      const found = lstatSync(link.path, { throwIfNoEntry: false });
      if (found?.isDirectory()) {
        await withListLock(new Layout(link.path), (locks) => adopt(link, destination, locks));
        continue;
      }
      makeFolder(folder);
      if (!found) placeLink(link);
      else if (!isSameFolder(link.path, folder)) {
        const oldTarget = readlinkSync(link.path);
        link.beforeReplacing?.(oldTarget);
        removeFile(link.path);
      }
    }
  });
}

/** Runs operations on a list's files, without its hooks. */
export async function withFiles<Value>(
  { folder, agent, warn }: Destination,
  work: (session: Session) => Promise<Value>,
): Promise<Value> {
  const { store, release } = shareFileStore(folder, true);
  return work(new Session(store, new Hooks({ variables: {} }), { agent }, warn)).finally(release);
}

async function adopt(link: Link, destination: Destination, locks: Locks): Promise<void> {
  const { folder } = destination;
  if (tryRename(link.path, folder)) {
    placeLink(link);
    chmodSync(folder, 0o700);
    syncFolder(path.dirname(folder));
    return;
  }
  // With every task locked, no change can fall between the copy and the link.
  await locks.takeTasks(parseTaskFileNames(listFolder(link.path)));
  const warnings: string[] = [];
  const source = { ...destination, folder: link.path, warn: (text: string) => warnings.push(text) };
  const backup = await withFiles(source, dumpList);
  makeFolder(folder);
  const report = await withFiles(destination, (session) =>
    session.change("list", (draft) => loadBackup(draft, backup, { recordSkipped: true })),
  );

  const name = `${path.basename(link.path)}-${uniqueToken()}`;
  const aside = path.join(path.dirname(link.path), `.${name}`);
  renameSync(link.path, aside);
  placeLink(link);
  const kept = removeMergedFolder(aside, backup, path.join(folder, ".merged", name));
  if (backup.tasks.length + warnings.length === 0) return;
  const remains = kept ? ` Its other files are kept in ${kept}.` : "";
  const summary = `Merged tasks from ${link.path}.${remains}`;
  for (const text of [summary, ...report.warnings, ...warnings]) destination.warn(text);
}

function placeLink({ path: place, target }: Link): void {
  try {
    symlinkSync(target, place, "junction");
    syncFolder(path.dirname(place));
  } catch (error) {
    if (getErrorCode(error) !== "EEXIST") throw error;
  }
}
