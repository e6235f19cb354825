import type { MergeResult, Repository } from "../repository.js";
import type { IntegrationBranch } from "./integration-branch.js";
import { appendTrailers } from "./landing-id.js";
import { findPresent, type Landing } from "./presence.js";

/** A change that lands as one commit. `message` ends in a paragraph of trailers. */
export interface Change {
  id: string;
  base: string;
  head: string;
  message: string;
  /** For an included change: it gets no commit of its own, since its files must stay out of the history. */
  isFolded?: boolean;
}

/** What landing work on a commit would give. No ref names `commit` yet. */
export type Merge =
  /** `landing` is absent if the work changes nothing there. */
  | { kind: "merged"; commit: string; landing?: Landing }
  /** `onto` is the other side of the conflict, if that is not the commit that the work was to land on. */
  | { kind: "conflicted"; files: string[]; onto?: string };

/**
 * Writes the commit that lands `change` on `onto`. `included` are the changes of other tasks that it
 * was built on and holds, oldest first. Each that `onto` lacks gets a commit of its own.
 */
export async function mergeChange(
  branch: IntegrationBranch,
  change: Change,
  included: Change[],
  onto: string,
): Promise<Merge> {
  const { repository, name } = branch;
  const apply = async (each: Change, earlier: Change[]): Promise<MergeResult> =>
    repository.replay(onto, await findMergeBase(repository, each.base, earlier, onto), each.head);
  const [merged, ontoTree, present] = await Promise.all([
    apply(change, included),
    repository.getTree(onto),
    findPresent(repository, included.map(toLanding), [onto]),
  ]);
  if (merged.conflicts.length > 0) return { kind: "conflicted", files: merged.conflicts };

  let [commit, tree] = [onto, ontoTree];
  /** Changes whose conflicts were resolved in a later one, and so land in that one's commit. */
  let squashedIds: string[] = [];
  for (const [at, each] of [...included, change].entries()) {
    if (present.has(each.id)) continue;
    const next = each === change ? merged : await apply(each, included.slice(0, at));
    if (next.conflicts.length > 0 || each.isFolded) squashedIds.push(each.id);
    else if (each === change && next.tree === tree && squashedIds.length === 0)
      return { kind: "merged", commit };
    else {
      const message = appendTrailers(each.message, name, [each.id, ...squashedIds]);
      [commit, tree, squashedIds] = [
        await branch.commit(next.tree, [commit], message),
        next.tree,
        [],
      ];
    }
  }
  return { kind: "merged", commit, landing: { id: change.id, commit } };
}

/**
 * The base for a three-way merge of work with `onto`. An included change that has landed since
 * `base` is common to both sides, so it must be part of the base.
 */
export async function findMergeBase(
  repository: Repository,
  base: string,
  included: Omit<Change, "message">[],
  onto: string,
): Promise<string> {
  const landings = included.map(toLanding);
  const [inOnto, inBase] = await Promise.all([
    findPresent(repository, landings, [onto]),
    findPresent(repository, landings, [base]),
  ]);
  // Each change holds those before it.
  const common = included.findLast(({ id }) => inOnto.has(id) && !inBase.has(id));
  if (!common) return base;
  const { tree, conflicts } = await repository.replay(base, common.base, common.head);
  return conflicts.length > 0 ? base : repository.commit(tree, [base], "-");
}

function toLanding({ id, base, head }: Omit<Change, "message">): Landing {
  return { id, commit: head, from: base };
}
