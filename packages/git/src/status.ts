import { runGit, splitOutput } from "./run-git.js";

export interface Status {
  /** Undefined on a branch that has no commit yet. */
  head?: string;
  /** Undefined when HEAD is detached. */
  branch?: string;
  /** Tracked paths that differ from HEAD. */
  changed: string[];
  /** Those of them that are gone. */
  deleted: string[];
  /** Those of them that have a conflict in the index. */
  unmerged: string[];
  /** Files, and nested repositories, which end in a slash. */
  untracked: string[];
  /** Files, and folders that are ignored as a whole, which end in a slash. */
  ignored: string[];
}

/** How many fields come before the path in each kind of `--porcelain=v2` record. */
const fieldsBeforePath: Record<string, number> = { "1": 8, u: 10 };

/** Reads `git status`, whatever the user's settings hide. It writes nothing, not even the index. */
export async function readStatus(folder: string, env?: NodeJS.ProcessEnv): Promise<Status> {
  const format = ["--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"];
  const everything = ["--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty"];
  const { stdout } = await runGit(
    folder,
    ["--no-optional-locks", "status", ...format, ...everything],
    { env },
  );
  const status: Status = { changed: [], deleted: [], unmerged: [], untracked: [], ignored: [] };
  for (const record of splitOutput(stdout, "\0")) {
    const fields = record.split(" ");
    const [kind = "", name, value] = fields;
    if (kind === "?") status.untracked.push(record.slice(2));
    else if (kind === "!") status.ignored.push(record.slice(2));
    else if (kind !== "#") {
      const file = fields.slice(fieldsBeforePath[kind]).join(" ");
      status.changed.push(file);
      if (kind === "u") status.unmerged.push(file);
      if (kind === "1" && name?.includes("D")) status.deleted.push(file);
    } else if (name === "branch.oid" && value !== "(initial)") status.head = value;
    else if (name === "branch.head" && value !== "(detached)") status.branch = value;
  }
  return status;
}

export interface IndexSummary {
  /** Submodules and nested repositories, each with the commit that the index records. */
  gitlinks: Map<string, string>;
  /** Files marked assume-unchanged or skip-worktree, whose changes `git status` does not show. */
  hidden: string[];
}

export async function readIndex(folder: string): Promise<IndexSummary> {
  const { stdout } = await runGit(folder, ["ls-files", "--stage", "-v", "-z"]);
  const gitlinks = [...stdout.matchAll(/(?<=^|\0). 160000 (\w+) \d\t([^\0]+)/g)];
  const hidden = [...stdout.matchAll(/(?<=^|\0)[a-zS] \d+ \w+ \d\t([^\0]+)/g)];
  return {
    gitlinks: new Map(gitlinks.map(([, commit = "", file = ""]) => [file, commit])),
    hidden: hidden.map(([, file = ""]) => file),
  };
}
