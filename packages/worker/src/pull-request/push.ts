import type { Task } from "@tasks/core";
import {
  BranchBase,
  type Commit,
  formatPaths,
  getLandingId,
  type IntegrationBranch,
  type Remote,
  readCommits,
  trailerKeys,
} from "@tasks/git";
import { WorkError } from "../errors.js";
import { readJob } from "../job/stored-job.js";
import { getLanding } from "../landing/task-presence.js";

/** A commit that no task made, and that the remote does not have. */
export interface UnpushedCommit {
  commit: string;
  title: string;
}

/** What a push of `tip` would publish apart from the work of `tasks`. `known` are commits that the remote has. */
export async function findUnpushedCommits(
  branch: IntegrationBranch,
  remote: Remote,
  tasks: Task[],
  tip: string,
  known: string[],
): Promise<UnpushedCommit[]> {
  const { repository, name } = branch;
  const outside = known.map((commit) => `^${commit}`);
  const options = ["--not", `--remotes=${remote.name}`, "--not"];
  // A rebuild gives its trailers to any commit, and the original's hash as the landing id.
  const isLanded = (commit: Commit): boolean =>
    commit.trailers.get(trailerKeys.branch)?.includes(name) === true &&
    getLandingId(commit).length < commit.id.length;
  // A merge commit counts as the user's only if it is on the base. The commits that it merges count separately.
  const builtOn = await new BranchBase(branch).listBuiltOn(tip);
  const fromBase = new Set(await repository.listCommits([...builtOn, ...outside], options));
  const others = (await readCommits(repository, [tip, ...outside], options)).filter(
    (each) => !isLanded(each) && (each.parents.length < 2 || fromBase.has(each.id)),
  );
  if (others.length === 0) return [];

  const originals = await repository.filterExisting(others.map(getLandingId));
  const unpushed = new Set(await repository.listCommits([...originals, ...outside], options));
  const allowed = new Set([...originals].filter((id) => !unpushed.has(id)));
  // An earlier version landed the agents' own commits, which have no trailer.
  for (const job of tasks.flatMap((task) => readJob(task) ?? [])) {
    const { commit, from } = getLanding(job) ?? {};
    if (commit) allowed.add(commit);
    if (!commit || !from || !(await repository.resolve(from))) continue;
    for (const id of await repository.listCommits([commit, `^${from}`])) allowed.add(id);
  }
  return others
    .filter((each) => !allowed.has(each.id) && !allowed.has(getLandingId(each)))
    .map(({ id, message }) => ({ commit: id, title: message.split("\n")[0] ?? "" }));
}

/**
 * Puts a local branch on the remote. `onOthers` says what to do if the remote's has commits that it
 * lacks. Only `replace` is no fast-forward, and it replaces only an old tip that this clone has kept.
 */
export async function pushBranch(
  branch: IntegrationBranch,
  remote: Remote,
  start: string,
  onOthers: "merge" | "replace" | "refuse",
): Promise<void> {
  const { repository, name } = branch;
  for (let tip = start; ; ) {
    const [theirs] = await remote.fetchBranches([name]);
    if (theirs && (await repository.isAncestor(tip, theirs))) return;
    if (theirs && !(await repository.isAncestor(theirs, tip))) {
      if (onOthers === "refuse") refuse(branch, remote, "");
      if (onOthers === "merge") {
        const merge = await mergeTheirs(branch, remote, tip, theirs);
        // If a worker has moved the branch meanwhile, the next push merges again.
        await branch.advance(tip, merge);
        tip = merge;
      } else if (
        (await repository.listBranches(`${name}-old-*`, `--contains=${theirs}`)).length === 0
      ) {
        refuse(branch, remote, "", ", or delete it there if its work is merged");
      }
    }
    if (await remote.moveBranch(name, tip, theirs)) return;
  }
}

async function mergeTheirs(
  branch: IntegrationBranch,
  remote: Remote,
  tip: string,
  theirs: string,
): Promise<string> {
  const { tree, conflicts } = await branch.repository.merge(tip, theirs);
  if (conflicts.length > 0)
    refuse(branch, remote, ` and that conflict in ${formatPaths(conflicts)}`);
  return branch.commit(
    tree,
    [tip, theirs],
    `Merge ${remote.name}/${branch.name} into ${branch.name}`,
  );
}

function refuse({ name }: IntegrationBranch, remote: Remote, detail: string, choice = ""): never {
  throw new WorkError(
    "pull_request_failed",
    `${name} on ${remote.name} has commits that yours lacks${detail}, so nothing was pushed. ` +
      `Merge ${remote.name}/${name} into ${name}${choice}.`,
  );
}
