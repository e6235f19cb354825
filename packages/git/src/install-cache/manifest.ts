import { lstatSync, readdirSync, type Stats } from "node:fs";
import { setImmediate } from "node:timers/promises";

/**
 * What a file or folder held when it was last known to be right, with each folder before its
 * content. Names are the bytes below the top in Latin-1, so that none is lost: `""`, `"/a"`, `"/a/b"`.
 */
export type Manifest = ManifestEntry[];
export type ManifestEntry = [name: string, mode: number, inode: number, ctimeMs: number];

export interface Changes {
  /** Paths that are not in the manifest. A new folder stands for all that is in it. */
  added: string[];
  /** Entries that were changed, replaced or removed. A folder stands for all that was in it. */
  changed: ManifestEntry[];
}

// Synchronous calls take a third of the processor time, so the walks use them and pause in between.
const entriesPerPause = 2000;

/** Walks `top`. The size counts only plain files. */
export async function recordManifest(top: string): Promise<{ manifest: Manifest; bytes: number }> {
  const manifest: Manifest = [];
  let bytes = 0;
  const names = [""];
  for (let name = names.pop(); name !== undefined; name = names.pop()) {
    const stats = lstatSync(toPath(top, name));
    manifest.push(toEntry(name, stats));
    if (stats.isFile()) bytes += stats.size;
    else if (stats.isDirectory()) for (const child of listChildren(top, name)) names.push(child);
    if (manifest.length % entriesPerPause === 0) await setImmediate();
  }
  return { manifest, bytes };
}

/**
 * Compares by inode and ctime, which no program can set. `cp -p`, tar and rsync all keep mtime. A
 * folder is listed only if its own ctime has changed.
 */
export async function findChanges(top: string, manifest: Manifest): Promise<Changes> {
  const changes: Changes = { added: [], changed: [] };
  let known: Set<string> | undefined;
  let skipped: string | undefined;
  for (const [index, entry] of manifest.entries()) {
    if (index % entriesPerPause === entriesPerPause - 1) await setImmediate();
    const [name, mode, inode, ctimeMs] = entry;
    if (skipped !== undefined && name.startsWith(skipped)) continue;
    const stats = lstatSync(toPath(top, name), { throwIfNoEntry: false });
    const isSame = stats?.ino === inode && stats.mode === mode;
    if (isSame && stats.ctimeMs === ctimeMs) continue;
    if (isSame && stats.isDirectory()) {
      known ??= new Set(manifest.map(([each]) => each));
      for (const child of listChildren(top, name)) if (!known.has(child)) changes.added.push(child);
    } else {
      changes.changed.push(entry);
      skipped = `${name}/`;
    }
  }
  return changes;
}

export function toEntry(name: string, { mode, ino, ctimeMs }: Stats): ManifestEntry {
  return [name, mode, ino, ctimeMs];
}

export function toPath(top: string, name: string): string | Buffer {
  if (!/[\x80-\xff]/.test(name)) return top + name;
  return Buffer.concat([Buffer.from(top), Buffer.from(name, "latin1")]);
}

function listChildren(top: string, name: string): string[] {
  return readdirSync(toPath(top, name), "latin1").map((child) => `${name}/${child}`);
}
