import {
  appendFileSync,
  existsSync,
  lstatSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import { hashFile } from "../files.js";
import type { InstallCache, InstalledCopy } from "../install-cache/install-cache.js";
import { findChanges, type Manifest, recordManifest } from "../install-cache/manifest.js";
import { toFilePath } from "../paths.js";
import { git, splitOutput } from "../run-git.js";
import { readStatus, type Status } from "../status.js";
import { leadsThroughLink } from "./links.js";
import { isPrepared, type PreparedFiles, toIgnorePattern } from "./prepared-files.js";

/** One step of a set-up whose result is the same for the same `key`. */
export interface CachedInstall {
  key: string;
  /** What it may make, relative to the workspace. */
  outputs: string[];
  /** The user has said that only `outputs` matter. Otherwise it is cached only if it made nothing else. */
  isDeclared: boolean;
  run(): Promise<void>;
  signal?: AbortSignal;
}

/** A file of the set-up that an attempt has changed or removed. */
export interface PreparedEdit {
  name: string;
  /** It would not have been committed in any case. */
  isIgnored: boolean;
}

type Recorded = [name: string, isIgnored: boolean, manifest: Manifest][];

/** `git clean` takes its paths as arguments, which limits their number. */
const pathsPerCommand = 500;

/** The part of a workspace that knows what a set-up has put in it. */
export class SetUp {
  readonly #folder: string;
  readonly #kept: PreparedFiles;
  #installs: { copy: InstalledCopy; outputs: string[] }[] = [];

  /** `cacheDirs` outlive a set-up. */
  constructor(folder: string, cacheDirs: string[]) {
    this.#folder = folder;
    this.#kept = { paths: cacheDirs };
  }

  /** Takes the install from the cache, or runs it and caches it. False, with nothing done, if it cannot be cached. */
  async install(cache: InstallCache, install: CachedInstall): Promise<boolean> {
    const { key, outputs, isDeclared, run, signal } = install;
    const folder = this.#folder;
    const root = realpathSync(folder);
    // What is there already is tracked or another step's, and must not leave with the copy.
    if (!outputs.every((name) => isFreePath(root, name))) return false;
    this.#exclude(outputs);
    const copy = await cache.provide({
      ...{ key, root, outputs, signal },
      async install() {
        const before = isDeclared ? undefined : await readStatus(folder);
        await run();
        // With a misspelled output, other workspaces would get nothing of what it made.
        if (!before) return outputs.some((name) => !isFreePath(root, name));
        return makesOnly(outputs, before, await readStatus(folder));
      },
    });
    if (copy) this.#installs.push({ copy, outputs });
    return true;
  }

  /** Gives the copies of installs back to the cache. False if there were none. */
  releaseInstalls(): boolean {
    const installs = this.#installs.splice(0).reverse();
    for (const { copy } of installs) copy.release();
    return installs.length > 0;
  }

  /** Takes back an earlier set-up's edits, and removes its files, other than those that git has come to track. */
  async undo({ paths, edits = {} }: PreparedFiles): Promise<void> {
    const edited = Object.keys(edits).filter((name) => edits[name] === this.#hashFile(name));
    if (edited.length > 0) {
      // It exits with 1 for a file that has since left the index.
      const options = { input: `${edited.join("\0")}\0`, answers: [1] };
      await git(this.#folder, ["checkout-index", "-f", "-q", "-z", "--stdin"], options);
    }
    const names = paths.filter((name) => !isPrepared(this.#kept, name));
    const spared = (await this.#listAddedWork()).map(
      (name) => `--exclude=${toIgnorePattern(name)}`,
    );
    for (let at = 0; at < names.length; at += pathsPerCommand) {
      const some = names.slice(at, at + pathsPerCommand);
      await git(this.#folder, ["--literal-pathspecs", "clean", "-ffdxq", ...spared, "--", ...some]);
    }
  }

  /**
   * Finds what a set-up has made, and keeps it out of git. `before` is what was there already.
   * With `watchesEdits`, `listEdits` can later tell what was done to it.
   */
  async record(before: Status | undefined, watchesEdits: boolean): Promise<PreparedFiles> {
    const { changed, unmerged, untracked, ignored } = await readStatus(this.#folder);
    const old = new Set(before && [...before.untracked, ...before.ignored]);
    const paths = [...untracked, ...ignored].filter(
      (name) => !old.has(name) || isPrepared(this.#kept, name),
    );
    const notIgnored = new Set(untracked);
    const cacheDirs = await this.#listUntrackedCacheDirs();
    this.#exclude([...paths.filter((name) => notIgnored.has(name)), ...cacheDirs]);
    const edits = changed
      .filter((name) => !unmerged.includes(name) && !before?.changed.includes(name))
      .map((name) => [name, this.#hashFile(name)]);

    const unwatched = {
      paths: [...this.#kept.paths, ...this.#installs.flatMap(({ outputs }) => outputs)],
    };
    const recorded: Recorded = [];
    for (const name of watchesEdits ? paths.filter((each) => !isPrepared(unwatched, each)) : []) {
      const found = await recordManifest(path.resolve(this.#folder, name)).catch(() => undefined);
      if (found) recorded.push([name.replace(/\/$/, ""), !notIgnored.has(name), found.manifest]);
    }
    if (recorded.length > 0) writeFileSync(getManifestFile(this.#folder), JSON.stringify(recorded));
    else this.forget();
    const others = paths.filter((name) => !isPrepared({ paths: cacheDirs }, name));
    return { paths: [...others, ...cacheDirs], edits: Object.fromEntries(edits) };
  }

  /** What an attempt has added to the set-up's folders, and git neither tracks nor ignores. */
  async #listAddedWork(): Promise<string[]> {
    const { added } = await comparePrepared(this.#folder);
    if (added.length === 0) return [];
    const { untracked } = await readStatus(this.#folder);
    return added.filter((name) => untracked.some((file) => `${file}/`.startsWith(`${name}/`)));
  }

  /** A new file beside tracked ones may be a task's work. */
  async #listUntrackedCacheDirs(): Promise<string[]> {
    const { paths } = this.#kept;
    if (paths.length === 0) return [];
    const args = ["--literal-pathspecs", "ls-files", "-z", "--", ...paths];
    const tracked = splitOutput(await git(this.#folder, args), "\0");
    return paths.filter((name) => !tracked.some((file) => `${file}/`.startsWith(`${name}/`)));
  }

  /** It only serves to tell the user, so what cannot be read is left out. */
  async listEdits(): Promise<PreparedEdit[]> {
    const { edits } = await comparePrepared(this.#folder);
    for (const { copy } of this.#installs)
      for (const name of await copy.listEdits().catch(() => []))
        edits.push({ name, isIgnored: true });
    return edits;
  }

  forget(): void {
    rmSync(getManifestFile(this.#folder), { force: true });
  }

  #hashFile(name: string): string {
    return leadsThroughLink(this.#folder, name) ? "" : hashFile(toFilePath(this.#folder, name));
  }

  #exclude(paths: string[]): void {
    const lines = paths.map((name) => `\n${toIgnorePattern(name)}`).join("");
    if (lines) appendFileSync(path.join(this.#folder, ".git", "info", "exclude"), `${lines}\n`);
  }
}

/** What has been done to the set-up's files since it was recorded. In `added`, a folder stands for all in it. */
export async function comparePrepared(
  folder: string,
): Promise<{ edits: PreparedEdit[]; added: string[] }> {
  const edits: PreparedEdit[] = [];
  const added: string[] = [];
  for (const [top, isIgnored, manifest] of readManifests(folder)) {
    const changes = await findChanges(path.join(folder, top), manifest).catch(() => undefined);
    const toPath = (name: string): string => top + Buffer.from(name, "latin1").toString();
    for (const [name] of changes?.changed ?? []) edits.push({ name: toPath(name), isIgnored });
    for (const name of changes?.added ?? []) added.push(toPath(name));
  }
  return { edits, added };
}

function readManifests(folder: string): Recorded {
  try {
    return JSON.parse(readFileSync(getManifestFile(folder), "utf8"));
  } catch {
    return [];
  }
}

function getManifestFile(folder: string): string {
  return `${folder}.prepared`;
}

/** Whether nothing is at a path inside `root`, and no link is on the way to it. */
function isFreePath(root: string, name: string): boolean {
  const file = path.join(root, name);
  let parent = path.dirname(file);
  while (!existsSync(parent)) parent = path.dirname(parent);
  return (
    file.startsWith(`${root}/`) &&
    realpathSync(parent) === parent &&
    lstatSync(parent).isDirectory() &&
    !lstatSync(file, { throwIfNoEntry: false })
  );
}

function makesOnly(outputs: string[], before: Status, after: Status): boolean {
  const list = ({ changed, untracked, ignored }: Status): string[] => [
    ...changed,
    ...untracked,
    ...ignored,
  ];
  const old = new Set(list(before));
  // Git names only the top of a folder that it ignores as a whole, such as `.yarn/`.
  const holdsOutput = (name: string): boolean =>
    name.endsWith("/") && outputs.some((output) => output.startsWith(name));
  const made = { paths: outputs };
  return list(after).every((name) => old.has(name) || isPrepared(made, name) || holdsOutput(name));
}
