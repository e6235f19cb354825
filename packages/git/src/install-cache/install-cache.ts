import { randomUUID } from "node:crypto";
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import { setTimeout } from "node:timers/promises";
import { currentProcess, livenessOf } from "@tasks/process";
import { GitError } from "../errors.js";
import { removeFolder } from "../files.js";
import { leadsThroughLink } from "../workspace/links.js";
import { copyTree, findFilesWithPath, isFolder, refreshEntry, restoreFile } from "./copy.js";
import { findChanges, type Manifest, recordManifest, toPath } from "./manifest.js";

// KEY/entry.json         an Entry. Its time is that of its last use
// KEY/confirmed          exists once a check has passed with this install
// KEY/files/N            the Nth output as the install left it. No command ever runs on these
// KEY/spare-ID/files/N   a copy that no workspace is using, with manifests.json beside it
// temporary/PROCESS~ID/  anything unfinished. It gets its final name in one rename

export interface InstallCacheOptions {
  /** On the same file system as the workspaces. */
  folder: string;
  /** Exclusive locks that a dead process does not hold. */
  locks: { tryLock(name: string): boolean; unlock(name: string): void };
  /** Default: 10 GB. The install that was used last is kept whatever its size. */
  maxBytes?: number;
}

export interface InstallRequest {
  /** Letters and digits that stand for everything that decides the install's result. */
  key: string;
  /** The workspace, as a real path. */
  root: string;
  /** What the install may make, relative to `root`. None of it exists yet. */
  outputs: string[];
  /** Runs the install in `root`. It returns false if `outputs` do not hold its whole result. */
  install(): Promise<boolean>;
  signal?: AbortSignal;
}

/** A workspace's own copy of an install. */
export interface InstalledCopy {
  /** The installed files that have been changed or removed, relative to the workspace. */
  listEdits(): Promise<string[]>;
  /** Moves the copy out of the workspace, for the next one that needs it. */
  release(): void;
}

interface Entry {
  /** Tells this install from a later one with the same key. */
  id: string;
  /** Where it was installed. */
  root: string;
  bytes: number;
  /** Null if the install must run in each workspace. */
  outputs: { name: string; count: number; filesWithPath: string[] }[] | null;
}

interface Copy {
  folder: string;
  manifests: Manifest[];
}

/** Past this many changed files, a new copy is quicker than restoring them one by one. */
const maxRestoredFiles = 2000;

/** Runs an install once for each key, and lends each workspace a private copy of the result. */
export class InstallCache {
  readonly #folder: string;
  readonly #locks: InstallCacheOptions["locks"];
  readonly #maxBytes: number;
  readonly #doubted = new Set<string>();
  /** How long the last copy of each install took. */
  readonly #copyMs = new Map<string, number>();

  constructor({ folder, locks, maxBytes = 10 * 1024 ** 3 }: InstallCacheOptions) {
    this.#folder = folder;
    this.#locks = locks;
    this.#maxBytes = maxBytes;
  }

  /**
   * Puts the install's outputs in the workspace. Undefined if they were installed there and could
   * not be cached. If `install` throws, nothing is cached, and the next caller tries its own.
   */
  async provide(request: InstallRequest): Promise<InstalledCopy | undefined> {
    const { key, install, signal } = request;
    const lock = `install-${key}`;
    let hasStored = false;
    for (;;) {
      signal?.throwIfAborted();
      const entry = this.#readEntry(key);
      if (entry?.outputs) {
        const copy = await this.#getCopy(key, entry, signal);
        if (copy) return this.#lend(request, entry, copy);
      }
      // What was just stored can be gone already, to `clear` or to make room for another install.
      if (entry?.outputs === null || hasStored) {
        await install();
        return undefined;
      }
      if (entry) continue;
      if (this.#locks.tryLock(lock)) {
        try {
          if (this.#readEntry(key)) continue;
          const isComplete = await install();
          await this.#store(request, isComplete);
          if (!isComplete) return undefined;
          hasStored = true;
        } finally {
          this.#locks.unlock(lock);
        }
      } else await setTimeout(20 + Math.random() * 20);
    }
  }

  /** Records that the install is known to work. */
  confirm(key: string): void {
    try {
      writeFileSync(path.join(this.#folder, key, "confirmed"), "");
    } catch {
      // It has been removed.
    }
  }

  /**
   * Removes an install that has never been confirmed, once. A package manager succeeds even if it
   * could not download an optional package, such as a tool's native code.
   */
  async doubt(key: string): Promise<void> {
    if (this.#doubted.has(key) || existsSync(path.join(this.#folder, key, "confirmed"))) return;
    this.#doubted.add(key);
    await this.#discard(path.join(this.#folder, key));
  }

  /** Removes everything but the copies that workspaces are using, and returns the bytes freed. */
  async clear(): Promise<number> {
    const entries = this.#listEntries();
    for (const { key } of entries) await this.#discard(path.join(this.#folder, key));
    await this.#removeAbandoned();
    return entries.reduce((sum, { bytes, spares }) => sum + bytes * (1 + spares.length), 0);
  }

  async #store({ key, root, outputs }: InstallRequest, isComplete: boolean): Promise<void> {
    const draft = this.#getTemporaryPath();
    mkdirSync(path.join(draft, "files"), { recursive: true });
    const entry: Entry = { id: randomUUID(), root, bytes: 0, outputs: isComplete ? [] : null };
    for (const name of isComplete ? outputs : []) {
      assertNoLink(root, name);
      if (!lstatSync(path.join(root, name), { throwIfNoEntry: false })) continue;
      const top = getOutputPath(draft, entry.outputs?.length ?? 0);
      // The original is moved and not copied, since it may share hard links with a manager's store.
      renameSync(path.join(root, name), top);
      const { manifest, bytes } = await recordManifest(top);
      const filesWithPath = await findFilesWithPath(top, manifest, root);
      entry.outputs?.push({ name, count: manifest.length, filesWithPath });
      entry.bytes += bytes;
    }
    writeFileSync(path.join(draft, "entry.json"), JSON.stringify(entry), { flush: true });
    await this.#discard(path.join(this.#folder, key));
    renameSync(draft, path.join(this.#folder, key));
  }

  /** When one task ends and the next starts, a copy is about to be released, so a short wait beats a new one. */
  async #getCopy(key: string, entry: Entry, signal?: AbortSignal): Promise<Copy | undefined> {
    const deadline = performance.now() + (this.#copyMs.get(key) ?? 0) / 2;
    for (; ; await setTimeout(10)) {
      signal?.throwIfAborted();
      const spare = await this.#takeSpare(key, entry);
      if (spare) return spare;
      if (performance.now() >= deadline) break;
    }
    const start = performance.now();
    const copy = await this.#makeCopy(key, entry);
    this.#copyMs.set(key, performance.now() - start);
    return copy;
  }

  /** Undefined if the entry has gone, or is no longer whole. It is then removed. */
  async #makeCopy(key: string, entry: Entry): Promise<Copy | undefined> {
    const original = path.join(this.#folder, key);
    const folder = this.#getTemporaryPath();
    mkdirSync(folder);
    const manifests: Manifest[] = [];
    let [bytes, isWhole] = [0, true];
    try {
      const files = path.join(original, "files");
      await Promise.all([copyTree(files, path.join(folder, "files")), this.#makeRoom(key, entry)]);
      for (const [index, { count }] of (entry.outputs ?? []).entries()) {
        const recorded = await recordManifest(getOutputPath(folder, index));
        manifests.push(recorded.manifest);
        bytes += recorded.bytes;
        isWhole &&= recorded.manifest.length === count;
      }
    } catch (error) {
      isWhole = false;
      // Anything else, such as a full disk, would only happen again after another install.
      const isThere = entry.outputs?.every((_, index) =>
        existsSync(getOutputPath(original, index)),
      );
      if (isThere && this.#isCurrent(key, entry)) {
        await removeFolder(folder);
        throw error;
      }
    }
    const isCurrent = this.#isCurrent(key, entry);
    if (isCurrent && isWhole && bytes === entry.bytes) return { folder, manifests };
    // A disk cleaner or a power cut has damaged it.
    if (isCurrent) await this.#discard(original);
    await removeFolder(folder);
    return undefined;
  }

  /** A spare copy, with everything that its last user did to it undone. */
  async #takeSpare(key: string, entry: Entry): Promise<Copy | undefined> {
    for (const spare of this.#listSpares(key)) {
      const folder = this.#getTemporaryPath();
      if (!tryRename(spare, folder)) continue;
      const manifests = await restoreCopy(path.join(this.#folder, key), folder, entry).catch(
        () => undefined,
      );
      if (manifests && this.#isCurrent(key, entry)) return { folder, manifests };
      await removeFolder(folder);
    }
    return undefined;
  }

  async #lend({ key, root }: InstallRequest, entry: Entry, copy: Copy): Promise<InstalledCopy> {
    const original = path.join(this.#folder, key);
    const { folder, manifests } = copy;
    const tops = (entry.outputs ?? []).map(({ name, filesWithPath }, index) => {
      const [top, manifest] = [path.join(root, name), manifests[index] as Manifest];
      assertNoLink(root, name);
      mkdirSync(path.dirname(top), { recursive: true });
      renameSync(getOutputPath(folder, index), top);
      const names = new Set(filesWithPath);
      for (const each of manifest) {
        if (names.has(each[0]))
          restoreFile(getOutputPath(original, index), top, each, { from: entry.root, to: root });
        else if (each[0] === "" && !isFolder(each)) refreshEntry(top, each);
      }
      return { name, top, manifest };
    });
    const now = new Date();
    if (existsSync(original)) utimesSync(path.join(original, "entry.json"), now, now);
    await saveManifests(copy, entry);

    return {
      async listEdits() {
        const edits = tops.map(async ({ name, top, manifest }) => {
          const { changed } = await findChanges(top, manifest);
          return changed.map(([file]) => name + Buffer.from(file, "latin1").toString());
        });
        return (await Promise.all(edits)).flat();
      },
      release: () => {
        for (const [index, { top }] of tops.entries()) {
          const parent = path.dirname(top);
          // A link on the way would lead out of the workspace.
          if (existsSync(parent) && realpathSync(parent) === parent)
            tryRename(top, getOutputPath(folder, index));
        }
        if (!tryRename(folder, path.join(original, `spare-${randomUUID()}`)))
          rmSync(folder, { recursive: true, force: true });
      },
    };
  }

  /**
   * A new copy takes the place of an older install's spare, so that the number of copies stays at
   * what is used at once. Past the size limit, the installs that were used longest ago go.
   */
  async #makeRoom(key: string, { bytes, outputs }: Entry): Promise<void> {
    await this.#removeAbandoned();
    const getNames = (each: Entry["outputs"]): string[] => each?.map(({ name }) => name) ?? [];
    const others = this.#listEntries().filter((other) => other.key !== key);
    const older = others.find(
      (other) =>
        other.spares.length > 0 &&
        getNames(other.outputs).some((name) => getNames(outputs).includes(name)),
    );
    if (older) await this.#discard(older.spares.pop() as string);

    let total = bytes * (2 + this.#listSpares(key).length);
    for (const other of others.toReversed()) {
      total += other.bytes * (1 + other.spares.length);
      if (total > this.#maxBytes) await this.#discard(path.join(this.#folder, other.key));
    }
  }

  /** The one that was used longest ago comes first. */
  #listEntries(): (Entry & { key: string; spares: string[]; usedAt: number })[] {
    return listNames(this.#folder)
      .flatMap((key) => {
        const entry = this.#readEntry(key);
        const stats =
          entry && statSync(path.join(this.#folder, key, "entry.json"), { throwIfNoEntry: false });
        return stats
          ? [{ ...entry, key, spares: this.#listSpares(key), usedAt: stats.mtimeMs }]
          : [];
      })
      .sort((a, b) => a.usedAt - b.usedAt);
  }

  #listSpares(key: string): string[] {
    return listNames(path.join(this.#folder, key))
      .filter((name) => name.startsWith("spare-"))
      .map((name) => path.join(this.#folder, key, name));
  }

  #isCurrent(key: string, { id }: Entry): boolean {
    return this.#readEntry(key)?.id === id;
  }

  #readEntry(key: string): Entry | undefined {
    try {
      return JSON.parse(readFileSync(path.join(this.#folder, key, "entry.json"), "utf8"));
    } catch {
      return undefined;
    }
  }

  /** The rename comes first, so that nobody finds half of it. */
  async #discard(folder: string): Promise<void> {
    const trash = this.#getTemporaryPath();
    if (tryRename(folder, trash)) await removeFolder(trash);
  }

  async #removeAbandoned(): Promise<void> {
    const folder = path.join(this.#folder, "temporary");
    for (const name of listNames(folder)) {
      const owner = decodeURIComponent(name.slice(0, name.lastIndexOf("~")));
      if (livenessOf(owner) === "dead") await this.#discard(path.join(folder, name));
    }
  }

  #getTemporaryPath(): string {
    const folder = path.join(this.#folder, "temporary");
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return path.join(folder, `${encodeURIComponent(currentProcess())}~${randomUUID()}`);
  }
}

/** Undefined if too much was changed. */
async function restoreCopy(
  original: string,
  copy: string,
  { id }: Entry,
): Promise<Manifest[] | undefined> {
  const saved = JSON.parse(readFileSync(path.join(copy, "manifests.json"), "utf8"));
  if (saved.id !== id) return undefined;
  const manifests: Manifest[] = saved.manifests;
  for (const [index, manifest] of manifests.entries()) {
    const top = getOutputPath(copy, index);
    const { added, changed } = await findChanges(top, manifest);
    if (changed.length > maxRestoredFiles || changed.some(isFolder)) return undefined;
    // Test runners and bundlers keep their caches in node_modules, so most copies have additions.
    for (const name of added) rmSync(toPath(top, name), { recursive: true, force: true });
    for (const entry of changed) restoreFile(getOutputPath(original, index), top, entry);
  }
  return manifests;
}

/** Returns once the file system's clock has moved on, since an edit in the same tick keeps a ctime. */
async function saveManifests({ folder, manifests }: Copy, { id }: Entry): Promise<void> {
  const file = path.join(folder, "manifests.json");
  writeFileSync(file, "");
  const { ctimeMs } = statSync(file);
  writeFileSync(file, JSON.stringify({ id, manifests }));
  while (statSync(file).ctimeMs === ctimeMs) {
    await setTimeout(1);
    utimesSync(file, new Date(), new Date());
  }
}

function assertNoLink(root: string, name: string): void {
  if (!leadsThroughLink(root, name)) return;
  throw new GitError("cache_failed", `Cannot cache ${name}, since its path leads through a link.`);
}

function getOutputPath(folder: string, index: number): string {
  return path.join(folder, "files", String(index));
}

function listNames(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** False if another process took it first, or it was removed. */
function tryRename(from: string, to: string): boolean {
  try {
    renameSync(from, to);
    return true;
  } catch {
    return false;
  }
}
