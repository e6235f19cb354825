import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { type Repository, splitOutput } from "@tasks/git";

/** A file, link or submodule in a tree. */
export interface Entry {
  mode: string;
  id: string;
}

export interface Change {
  path: string;
  /** The path as git quotes it, which keeps bytes that are not UTF-8. */
  quotedPath: string;
  before?: Entry;
  after?: Entry;
}

export const linkMode = "120000";
export const submoduleMode = "160000";

const quotePaths = ["-c", "core.quotePath=true"];

/** The most that one git process prints, unless a single file is larger. */
const batchBytes = 8_000_000;

/** Every path that differs between two commits or trees. A rename is a deletion and an addition. */
export async function listChanges(
  repository: Repository,
  from: string,
  to: string,
): Promise<Change[]> {
  const flags = ["-r", "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules=none"];
  const { stdout } = await repository.run([...quotePaths, "diff-tree", ...flags, from, to, "--"]);
  const toEntry = (mode = "", id = ""): Entry | undefined =>
    Number(mode) === 0 ? undefined : { mode, id };
  return splitOutput(stdout).map((line) => {
    const [fields = "", quotedPath = ""] = line.slice(1).split("\t");
    const [oldMode, newMode, oldId, newId] = fields.split(" ");
    const [before, after] = [toEntry(oldMode, oldId), toEntry(newMode, newId)];
    return { path: unquote(quotedPath), quotedPath, before, after };
  });
}

export async function listFiles(repository: Repository, tree: string): Promise<Map<string, Entry>> {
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
export async function readSizes(
  repository: Repository,
  ids: readonly string[],
): Promise<Map<string, number>> {
  if (ids.length === 0) return new Map();
  const input = `${ids.join("\n")}\n`;
  const output = await repository.git(["cat-file", "--batch-check=%(objectsize)"], { input });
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
  for (const [id, size] of await readSizes(repository, ids)) {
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

/** Writes a tree that is `tree` with some paths replaced or, where they have no entry, removed. */
export async function editTree(
  repository: Repository,
  tree: string,
  edits: readonly { quotedPath: string; entry: Entry | undefined }[],
): Promise<string> {
  const removed = { mode: "0", id: "0".repeat(repository.objectFormat === "sha256" ? 64 : 40) };
  const input = edits
    .map(({ quotedPath, entry: { mode, id } = removed }) => `${mode} ${id}\t${quotedPath}\n`)
    .join("");
  const folder = await mkdtemp(path.join(tmpdir(), "tasks-index-"));
  const env = { GIT_INDEX_FILE: path.join(folder, "index") };
  const plainIndex = ["-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"];
  try {
    await repository.git([...plainIndex, "read-tree", tree], { env });
    await repository.git([...plainIndex, "update-index", "--index-info"], { env, input });
    return await repository.git([...plainIndex, "write-tree"], { env });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

function unquote(quoted: string): string {
  if (!quoted.startsWith('"')) return quoted;
  const bytes = quoted.slice(1, -1).replace(/\\([0-7]{3}|.)/g, (_, code: string) => {
    if (code.length === 3) return String.fromCharCode(Number.parseInt(code, 8));
    return "\x07\b\t\n\v\f\r"["abtnvfr".indexOf(code)] ?? code;
  });
  return Buffer.from(bytes, "latin1").toString("utf8");
}
