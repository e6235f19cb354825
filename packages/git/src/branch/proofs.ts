import { appendFileSync, existsSync, readFileSync } from "node:fs";
import path from "node:path";
import type { Repository } from "../repository.js";
import { splitOutput } from "../run-git.js";

// That a commit has a landing's work stays true for ever. It is written down because the landed
// commit, which is needed to prove it again, is pruned some time after a squash.

/** For each landing id, the commits that are known to have its work. */
export function readProofs(repository: Repository): Map<string, string[]> {
  const file = getFile(repository);
  const proofs = new Map<string, string[]>();
  for (const line of splitOutput(existsSync(file) ? readFileSync(file, "utf8") : "")) {
    const [, id, commit] = line.match(/^(\w+) ([0-9a-f]{40,64})$/) ?? [];
    if (id && commit) proofs.set(id, [...(proofs.get(id) ?? []), commit]);
  }
  return proofs;
}

export function recordProofs(repository: Repository, proofs: Map<string, string>): void {
  const lines = [...proofs].map(([id, commit]) => `${id} ${commit}\n`).join("");
  try {
    if (lines) appendFileSync(getFile(repository), lines);
  } catch {
    // A report must also work in a repository that its user can only read.
  }
}

function getFile({ gitDir }: Repository): string {
  return path.join(gitDir, "tasks-proofs");
}
