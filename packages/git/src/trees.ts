import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import type { Repository } from "./repository.js";
import { splitOutput } from "./run-git.js";

/** A file, link or submodule in a tree. */
export interface TreeEntry {
  mode: string;
  id: string;
}

export interface TreeChange {
  path: string;
  before?: TreeEntry;
  after?: TreeEntry;
}

export const linkMode = "120000";
export const submoduleMode = "160000";

/** The most that one git process prints, unless a single file is larger. */
const batchBytes = 8_000_000;

/** Every path that differs between two commits or trees. A rename is a deletion and an addition. */
export async function diffTrees(
  repository: Repository,
  from: string,
  to: string,
): Promise<TreeChange[]> {
  const flags = ["-r", "-z", "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules=none"];
  const stdout = await repository.query(["diff-tree", ...flags, from, to, "--"], [from, to]);
  const toEntry = (mode = "", id = ""): TreeEntry | undefined =>
    Number(mode) === 0 ? undefined : { mode, id };
  return Array.from(stdout.matchAll(/:([^\0]+)\0([^\0]+)\0/g), ([, fields = "", path = ""]) => {
    const [oldMode, newMode, oldId, newId] = fields.split(" ");
    return { path, before: toEntry(oldMode, oldId), after: toEntry(newMode, newId) };
  });
}

export async function listTree(
  repository: Repository,
  tree: string,
): Promise<Map<string, TreeEntry>> {
  const { stdout } = await repository.run(["ls-tree", "-r", "-z", "--full-tree", tree]);
  return new Map(
    splitOutput(stdout, "\0").map((record) => {
      const tab = record.indexOf("\t");
      const [mode = "", , id = ""] = record.slice(0, tab).split(" ");
      return [record.slice(tab + 1), { mode, id }];
    }),
  );
}

/** The size of each blob, in bytes. */
export async function readBlobSizes(
  repository: Repository,
  ids: readonly string[],
): Promise<Map<string, number>> {
  if (ids.length === 0) return new Map();
  const input = `${ids.join("\n")}\n`;
  const output = await repository.query(["cat-file", "--batch-check=%(objectsize)"], ids, input);
  return new Map(splitOutput(output).map((size, at) => [ids[at] as string, Number(size)]));
}

/** Reads blobs as text, a few megabytes at a time. It leaves out those over `maxBytes`. */
export async function* readBlobs(
  repository: Repository,
  ids: readonly string[],
  maxBytes: number,
): AsyncGenerator<[id: string, text: string]> {
  const batches: string[][] = [];
  let bytes = Infinity;
  for (const [id, size] of await readBlobSizes(repository, ids)) {
    if (!(size <= maxBytes)) continue;
    if (bytes + size > batchBytes) {
      batches.push([]);
      bytes = 0;
    }
    batches.at(-1)?.push(id);
    bytes += size;
  }
  for (const batch of batches) {
    // The output is decoded, so sizes in bytes cannot split it. A random header can.
    const header = crypto.randomUUID();
    const input = `${batch.join("\n")}\n`;
    const { stdout } = await repository.run(["cat-file", `--batch=${header}`], { input });
    const texts = stdout.split(`${header}\n`);
    for (const [at, id] of batch.entries()) yield [id, texts[at + 1]?.slice(0, -1) ?? ""];
  }
}

/** Whether one file of a commit or tree holds all of these texts, each within a line. */
export async function hasText(
  repository: Repository,
  tree: string,
  texts: readonly string[],
): Promise<boolean> {
  // The texts may be secret, so they stay out of the arguments.
  const args = ["grep", "--no-recurse-submodules", "-q", "-F", "--all-match", "-f", "-", tree];
  const input = `${texts.join("\n")}\n`;
  return (await repository.run([...args, "--", ":/"], { input, answers: [1] })).exitCode === 0;
}

/** Writes a tree that is `tree` with some paths replaced or, where they have no entry, removed. */
export async function editTree(
  repository: Repository,
  tree: string,
  edits: readonly { path: string; entry: TreeEntry | undefined }[],
): Promise<string> {
  const removed = { mode: "0", id: "0".repeat(repository.objectFormat === "sha256" ? 64 : 40) };
  const input = edits
    .map(({ path, entry: { mode, id } = removed }) => `${mode} ${id}\t${path}\0`)
    .join("");
  const folder = await mkdtemp(path.join(tmpdir(), "tasks-index-"));
  const env = { GIT_INDEX_FILE: path.join(folder, "index") };
  const plainIndex = ["-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"];
  try {
    await repository.git([...plainIndex, "read-tree", tree], { env });
    await repository.git([...plainIndex, "update-index", "-z", "--index-info"], { env, input });
    return await repository.git([...plainIndex, "write-tree"], { env });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

export function writeBlob(repository: Repository, text: string): Promise<string> {
  return repository.git(["hash-object", "-w", "--stdin"], { input: text });
}
