import { appendFileSync, existsSync, readFileSync } from "node:fs";
import path from "node:path";
import type { Repository } from "../repository.js";
import { splitOutput } from "../run-git.js";

// That a commit has a landing's work stays true for ever. It is written down because the landed
// commit, which is needed to prove it again, is pruned some time after a squash.

/** For each landing id, the commits that are known to have its work. */
export function readProofs(repository: Repository): Map<string, string[]> {
  const proofs = new Map<string, string[]>();
  for (const line of readLines(repository, "tasks-proofs")) {
    const [, id, commit] = line.match(/^(\w+) ([0-9a-f]{40,64})$/) ?? [];
    if (id && commit) proofs.set(id, [...(proofs.get(id) ?? []), commit]);
  }
  return proofs;
}

export function recordProofs(repository: Repository, proofs: Map<string, string>): void {
  appendLines(
    repository,
    "tasks-proofs",
    [...proofs].map(([id, commit]) => `${id} ${commit}`),
  );
}

/** The commits that left a branch because its base had their work, oldest first. */
export function readTaken(repository: Repository, branch: string): string[] {
  return readLines(repository, "tasks-taken").flatMap((line) => {
    const [, commit, name] = line.match(/^([0-9a-f]{40,64}) (.+)$/) ?? [];
    return commit && name === branch ? commit : [];
  });
}

export function recordTaken(repository: Repository, branch: string, commits: string[]): void {
  const known = new Set(readTaken(repository, branch));
  const added = commits.filter((commit) => !known.has(commit));
  appendLines(
    repository,
    "tasks-taken",
    added.map((commit) => `${commit} ${branch}`),
  );
}

function readLines({ gitDir }: Repository, name: string): string[] {
  const file = path.join(gitDir, name);
  return splitOutput(existsSync(file) ? readFileSync(file, "utf8") : "");
}

function appendLines({ gitDir }: Repository, name: string, lines: string[]): void {
  try {
    if (lines.length > 0) appendFileSync(path.join(gitDir, name), `${lines.join("\n")}\n`);
  } catch {
    // A report must also work in a repository that its user can only read.
  }
}
