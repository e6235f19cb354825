import { type Repository, splitOutput } from "@tasks/git";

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

type GitRunner = Pick<Repository, "run">;

// Plumbing, so that no setting of the user's changes the format or starts another program.
const diffTree = ["diff-tree", "-r", "-M", "--no-ext-diff", "--no-textconv"];

export async function readDiff(
  repository: GitRunner,
  from: string,
  to: string,
  maxCharacters = Infinity,
): Promise<Diff> {
  const [{ stdout }, files] = await Promise.all([
    repository.run([...diffTree, "-p", from, to], { maxOutput: maxCharacters }),
    listChangedFiles(repository, from, to),
  ]);
  if (stdout.length <= maxCharacters) return { diff: stdout, files, truncated: false };
  const lastFile = stdout.lastIndexOf("\ndiff --git ", maxCharacters);
  const end = lastFile > 0 ? lastFile : stdout.lastIndexOf("\n", maxCharacters);
  return { diff: stdout.slice(0, end + 1), files, truncated: true };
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
