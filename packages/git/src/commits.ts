import type { Author, Repository } from "./repository.js";
import { splitOutput } from "./run-git.js";

export interface Commit {
  id: string;
  parents: string[];
  author: Author;
  message: string;
  /** By key. A key may be repeated. */
  trailers: Map<string, string[]>;
  /** With `withChanges`: for each path that differs from the first parent, the blobs before and after. */
  changes: Map<string, [before: string, after: string]>;
}

/** Options of `git log` that also read `changes`. */
export const withChanges = ["--raw", "--no-abbrev", "--no-renames", "--diff-merges=first-parent"];

const fields = ["%H", "%P", "%an", "%ae", "%aI", "%(trailers:only,unfold)", "%B"];

/** Reads commits, oldest first. A revision that does not exist is ignored. */
export async function readCommits(
  repository: Repository,
  revisions: string[],
  options: string[] = [],
): Promise<Commit[]> {
  // A message can hold any character but NUL.
  const format = `--format=${fields.map((field) => `%x00${field}`).join("")}%x00`;
  const fixed = ["--reverse", "--topo-order", "--no-notes", "--encoding=UTF-8", "--ignore-missing"];
  const output = await repository.git(["log", format, ...fixed, ...options, "--stdin", "--"], {
    input: revisions.join("\n"),
  });
  const values = output.split("\0").slice(1);
  const commits: Commit[] = [];
  for (let at = 0; at < values.length; at += fields.length + 1) {
    const [id = "", parents = "", name = "", email = "", date = "", ...rest] = values.slice(
      at,
      at + fields.length + 1,
    );
    const [trailers = "", message = "", raw = ""] = rest;
    const changes = [...raw.matchAll(/^:\d+ \d+ (\w+) (\w+) \w+\t(.+)$/gm)];
    commits.push({
      id,
      parents: parents.split(" ").filter(Boolean),
      author: { name, email, date },
      message: message.trim(),
      trailers: parseTrailers(trailers),
      changes: new Map(changes.map(([, from = "", to = "", file = ""]) => [file, [from, to]])),
    });
  }
  return commits;
}

export async function readCommit(repository: Repository, id: string): Promise<Commit | undefined> {
  return (await readCommits(repository, [id], ["--max-count=1"]))[0];
}

function parseTrailers(text: string): Commit["trailers"] {
  const trailers: Commit["trailers"] = new Map();
  for (const line of splitOutput(text)) {
    const [, key = "", value = ""] = line.match(/^([^:]+): (.*)$/) ?? [];
    trailers.set(key, [...(trailers.get(key) ?? []), value]);
  }
  return trailers;
}
