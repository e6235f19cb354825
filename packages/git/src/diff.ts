import { createHash } from "node:crypto";
import type { Repository } from "./repository.js";
import { splitOutput } from "./run-git.js";

export interface ChangedFile {
  path: string;
  /** Its path before, if it was renamed. */
  oldPath?: string;
  additions: number;
  deletions: number;
  binary: boolean;
}

export interface Diff {
  /** In the unified format. */
  diff: string;
  /** Every changed file, even if `diff` is cut short. */
  files: ChangedFile[];
  truncated: boolean;
}

export interface ChangeSize {
  files: number;
  additions: number;
  deletions: number;
}

type GitRunner = Pick<Repository, "run">;

// Plumbing, so that no setting of the user's changes the format or starts another program.
const diffTree = ["diff-tree", "-r", "-M", "--no-ext-diff", "--no-textconv"];

export async function readDiff(
  repository: GitRunner,
  from: string,
  to: string,
  maxBytes = Infinity,
): Promise<Diff> {
  const [{ stdout }, files] = await Promise.all([
    repository.run([...diffTree, "-p", from, to], { maxOutput: maxBytes }),
    listChangedFiles(repository, from, to),
  ]);
  if (Buffer.byteLength(stdout) <= maxBytes) return { diff: stdout, files, truncated: false };
  const start = Buffer.from(stdout).toString("utf8", 0, maxBytes);
  const lastFile = start.lastIndexOf("\ndiff --git ");
  const end = lastFile > 0 ? lastFile : start.lastIndexOf("\n");
  return { diff: stdout.slice(0, end + 1), files, truncated: true };
}

const maxHashedBytes = 20_000_000;

/**
 * Equal for two changes that add and remove the same lines in the same files, wherever in those
 * files. Unlike a patch id, it counts white space. Undefined for a change that is too large.
 */
export async function hashChangedLines(
  repository: GitRunner,
  from: string,
  to: string,
): Promise<string | undefined> {
  const args = [...diffTree, "-p", "--unified=0", "--full-index", from, to];
  const { stdout } = await repository.run(args, { maxOutput: maxHashedBytes });
  if (Buffer.byteLength(stdout) >= maxHashedBytes) return undefined;
  const hash = createHash("sha256");
  for (const file of `\n${stdout}`.split("\ndiff --git ")) {
    const lines = file.split("\n");
    const start = lines.findIndex((line) => line.startsWith("@@"));
    // With no lines to compare, as in a binary file, the ids of its contents count.
    const header =
      start < 0
        ? lines.filter(Boolean)
        : lines.slice(0, start).filter((line) => !/^(?:index|similarity) /.test(line));
    const changed = ["-", "+"].map((sign) =>
      (start < 0 ? [] : lines.slice(start)).filter((line) => line[0] === sign),
    );
    hash.update(JSON.stringify([header, changed]));
  }
  return hash.digest("hex");
}

export async function listChangedFiles(
  repository: GitRunner,
  from: string,
  to: string,
): Promise<ChangedFile[]> {
  const records = splitOutput(
    (await repository.run([...diffTree, "--numstat", "-z", from, to])).stdout,
    "\0",
  ).reverse();
  const files: ChangedFile[] = [];
  for (let record = records.pop(); record !== undefined; record = records.pop()) {
    const [, added = "", deleted = "", name = ""] = record.match(/^(\S+)\t(\S+)\t(.*)$/s) ?? [];
    // A rename has its two paths in the records that follow.
    const oldPath = name === "" ? records.pop() : undefined;
    const counts = {
      additions: Number(added) || 0,
      deletions: Number(deleted) || 0,
      binary: added === "-",
    };
    files.push({ path: name || (records.pop() ?? ""), oldPath, ...counts });
  }
  return files;
}

/** The size of each change, however many, in two git commands. Undefined where a commit is missing. */
export async function measureChanges(
  repository: Repository,
  changes: { from: string; to: string }[],
): Promise<(ChangeSize | undefined)[]> {
  const ids = await repository.resolveAll(changes.flatMap(({ from, to }) => [to, from]));
  // Git reads each line as a commit and its parent.
  const lines = changes.map((_, at) => {
    const [to, from] = [ids[2 * at], ids[2 * at + 1]];
    return to && from ? `${to} ${from}\n` : "";
  });
  const input = lines.join("");
  const args = [...diffTree, "--stdin", "--always", "--numstat"];
  const output = input && (await repository.git(args, { input }));
  const sizes = `\n${output}`.split(/\n[0-9a-f]+(?=\n|$)/).slice(1);
  return lines.map((line) => (line ? sumCounts(sizes.shift() ?? "") : undefined));
}

function sumCounts(numstat: string): ChangeSize {
  const rows = splitOutput(numstat).map((line) => line.split("\t"));
  const sum = (column: number): number =>
    rows.reduce((total, row) => total + (Number(row[column]) || 0), 0);
  return { files: rows.length, additions: sum(0), deletions: sum(1) };
}
