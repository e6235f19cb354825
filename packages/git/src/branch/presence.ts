import { type Commit, readCommits, withChanges } from "../commits.js";
import type { Repository } from "../repository.js";
import { getLandingId, idPattern, listLandingIds } from "./landing-id.js";
import { readProofs, recordProofs } from "./proofs.js";

/** A piece of work whose presence can be tested. */
export interface Landing {
  id: string;
  commit: string;
  /** Its change lies between this commit and `commit`. Default: the first parent. */
  from?: string;
}

/** Contents are compared with at most this many of the newest commits. */
const maxComparedCommits = 5000;

/**
 * Finds the landings whose work is in the history of one of the targets, and gives for each id the
 * commit that proves it. A proof is the landed commit itself, or a later commit that has the
 * landing's id in its message or that makes the same change.
 */
export async function findPresent(
  repository: Repository,
  landings: Landing[],
  targets: string[],
): Promise<Map<string, string>> {
  const present = new Map<string, string>();
  if (landings.length === 0 || targets.length === 0) return present;
  const outsideTargets = targets.map((target) => `^${target}`);
  const recorded = readProofs(repository);
  const listKnown = ({ id, commit }: Landing): string[] => [commit, ...(recorded.get(id) ?? [])];
  const known = landings.flatMap(listKnown);
  const [existing, unmerged] = await Promise.all([
    repository.filterExisting(known),
    repository.listCommits([...known, ...outsideTargets]).then((ids) => new Set(ids)),
  ]);
  for (const landing of landings) {
    const proof = listKnown(landing).find((id) => existing.has(id) && !unmerged.has(id));
    if (proof) present.set(landing.id, proof);
  }
  const rest = landings.filter(({ id }) => !present.has(id));
  if (rest.length === 0) return present;

  const limit = [...withChanges, `--max-count=${maxComparedCommits}`];
  const tips = rest.map(({ commit }) => commit).filter((commit) => existing.has(commit));
  const own = await readCommits(repository, [...tips, ...outsideTargets], limit);
  const since = [...targets, ...(await findForkPoint(repository, own)).map((id) => `^${id}`)];
  const found = await findNamed(repository, rest, tips.length < rest.length ? targets : since);
  const unnamed = rest.filter(({ id }) => !found.has(id));
  if (unnamed.length > 0 && own.length > 0) {
    const comparison = new Comparison(repository, own, await readCommits(repository, since, limit));
    for (const [id, proof] of await comparison.findProofs(unnamed)) found.set(id, proof);
  }
  const held = own.flatMap((commit) => {
    const proof = found.get(getLandingId(commit));
    return proof ? listLandingIds(commit).map((id) => [id, proof] as const) : [];
  });
  const proofs = new Map([...held, ...found]);
  recordProofs(repository, proofs);
  for (const { id } of rest) {
    const proof = proofs.get(id);
    if (proof) present.set(id, proof);
  }
  return present;
}

/** The newest commit that all of `commits` were built on, if there is one. */
async function findForkPoint(repository: Repository, commits: Commit[]): Promise<string[]> {
  const ids = new Set(commits.map(({ id }) => id));
  const boundary = new Set(commits.flatMap(({ parents }) => parents).filter((id) => !ids.has(id)));
  if (boundary.size < 2) return [...boundary];
  const args = ["merge-base", "--octopus", ...boundary];
  return [await repository.git(args, { answers: [1] })].filter(Boolean);
}

async function findNamed(
  repository: Repository,
  landings: Landing[],
  range: string[],
): Promise<Map<string, string>> {
  const ids = new Set(landings.map(({ id }) => id));
  const commits = await readCommits(repository, range, ["-E", "--grep=[0-9a-f]{20}"]);
  // Newest first, so that the oldest commit with an id is the one that stays in the map.
  return new Map(
    commits.reverse().flatMap((commit) =>
      listNamedIds(commit)
        .filter((id) => ids.has(id))
        .map((id) => [id, commit.id] as const),
    ),
  );
}

function listNamedIds({ message }: Commit): string[] {
  return message.match(idPattern) ?? [];
}

/** Compares commits that the targets lack (`own`) with those that the targets gained since (`theirs`). */
class Comparison {
  readonly #repository: Repository;
  readonly #own: Map<string, Commit>;
  readonly #theirs: Commit[];
  /** For each path that their commits changed, the blobs that they gave it. */
  readonly #versions = new Map<string, Set<string>>();

  constructor(repository: Repository, own: Commit[], theirs: Commit[]) {
    this.#repository = repository;
    this.#own = new Map(own.map((commit) => [commit.id, commit]));
    this.#theirs = theirs;
    for (const [file, [, after]] of theirs.flatMap(({ changes }) => [...changes])) {
      this.#versions.set(file, (this.#versions.get(file) ?? new Set()).add(after));
    }
  }

  async findProofs(landings: Landing[]): Promise<Map<string, string>> {
    const ownIds = new Set([...this.#own.values()].map(getLandingId));
    // A commit that names another landing is a copy of that one, even if the change is the same.
    const originals = this.#theirs.filter(
      (each) => !listNamedIds(each).some((id) => ownIds.has(id)),
    );
    const squashed = await this.#findSquashed(originals);
    const proofs = new Map<string, string>();
    for (const landing of landings) {
      const proof =
        squashed.get(landing.commit) ??
        squashed.get(landing.id) ??
        (await this.#findCopy(landing, originals));
      if (proof) proofs.set(landing.id, proof);
    }
    return proofs;
  }

  /**
   * In a squash, a later landing may have changed an earlier one's lines, so they are tested
   * together. The result is by commit and by landing id.
   */
  async #findSquashed(among: Commit[]): Promise<Map<string, string>> {
    const squashed = new Map<string, string>();
    const parents = new Set([...this.#own.values()].map(({ parents }) => parents[0]));
    for (const tip of [...this.#own.keys()].filter((id) => !parents.has(id))) {
      const chain = this.#listChain(tip);
      const net = new NetChange();
      const candidates = chain.flatMap((commit) => {
        net.add(commit, this.#own);
        return this.#mayContain(net.changes) ? { commit, paths: [...net.changes.keys()] } : [];
      });
      for (const { commit, paths } of candidates.reverse()) {
        const merge = (onto: string) => this.#repository.merge(onto, commit.id);
        const proof = await this.#findIntroducingCommit(commit.id, paths, among, merge);
        if (!proof) continue;
        for (const each of await this.#listProven(chain.slice(0, chain.indexOf(commit) + 1), proof))
          squashed.set(each.id, proof).set(getLandingId(each), proof);
        break;
      }
    }
    return squashed;
  }

  /**
   * A commit and another that undoes it cancel out in a chain, even if `proof` has only the first.
   * So each commit counts only if the change from just before it to the chain's end is there too.
   */
  async #listProven(chain: Commit[], proof: string): Promise<Commit[]> {
    const repository = this.#repository;
    const end = chain.at(-1)?.id ?? "";
    const [tree, endTree] = await Promise.all([repository.getTree(proof), repository.getTree(end)]);
    for (let at = chain.length - 1; at > 0 && tree !== endTree; at--) {
      const rest = await repository.replay(proof, chain[at - 1]?.id ?? "", end);
      if (rest.conflicts.length > 0 || rest.tree !== tree) return chain.slice(at + 1);
    }
    return chain;
  }

  async #findCopy({ commit, from }: Landing, among: Commit[]): Promise<string | undefined> {
    const chain = this.#listChain(commit, from === undefined ? 1 : Infinity);
    const start = from ?? chain[0]?.parents[0];
    const net = new NetChange();
    for (const each of chain.slice(chain.findIndex(({ id }) => id === from) + 1))
      net.add(each, this.#own);
    if (!start || !this.#mayContain(net.changes)) return undefined;
    const replay = (onto: string) => this.#repository.replay(onto, start, commit);
    return this.#findIntroducingCommit(commit, [...net.changes.keys()], among, replay);
  }

  /** The first-parent history of a commit that the targets lack, oldest first. */
  #listChain(tip: string, maxLength = Infinity): Commit[] {
    const chain: Commit[] = [];
    let commit = this.#own.get(tip);
    for (; commit && chain.length < maxLength; commit = this.#own.get(commit.parents[0] ?? ""))
      chain.push(commit);
    return chain.reverse();
  }

  /** A quick test that spares most merges: they changed every path, and added or deleted the same files. */
  #mayContain(changes: Commit["changes"]): boolean {
    for (const [file, blobs] of changes) {
      const versions = this.#versions.get(file);
      const isAddedOrDeleted = blobs.some((blob) => /^0+$/.test(blob));
      if (!versions || (isAddedOrDeleted && !versions.has(blobs[1]))) return false;
    }
    return changes.size > 0;
  }

  /**
   * The commit to which applying the change does nothing, though it does something to its parent.
   * Without the second test, removing a line would be present in any commit that never had it.
   */
  async #findIntroducingCommit(
    landed: string,
    paths: string[],
    among: Commit[],
    apply: (onto: string) => ReturnType<Repository["merge"]>,
  ): Promise<string | undefined> {
    const hasChange = async (commit: string): Promise<boolean> => {
      const [merged, tree] = await Promise.all([apply(commit), this.#repository.getTree(commit)]);
      return merged.conflicts.length === 0 && merged.tree === tree;
    };
    for (const { id, parents, changes } of among) {
      if (!paths.some((file) => changes.has(file)) || !(await hasChange(id))) continue;
      const isNew = !parents[0] || !(await hasChange(parents[0]));
      if (isNew && !(await this.#repository.isAncestor(id, landed))) return id;
    }
    return undefined;
  }
}

/** What a series of commits changes altogether. */
class NetChange {
  readonly changes: Commit["changes"] = new Map();

  add({ parents, changes }: Commit, own: Map<string, Commit>): void {
    // A merge of something that the targets have brings no work of its own.
    if (parents[1] && !own.has(parents[1])) return;
    for (const [file, [before, after]] of changes) {
      const original = this.changes.get(file)?.[0] ?? before;
      const isUndone = original === after && before !== after;
      if (isUndone) this.changes.delete(file);
      else this.changes.set(file, [original, after]);
    }
  }
}
