import { formatPaths, splitOutput } from "@tasks/git";
import { getMessage, WorkError } from "../errors.js";
import { formatCheckoutMerge, isTaskTitle } from "./commit-messages.js";
import type { IntegrationBranch } from "./integration-branch.js";
import { findTakenLandings, type Landing, readCommits } from "./taken-work.js";

/** What the integration branch follows: the user's HEAD, or a remote's default branch. */
interface Source {
  head: string;
  /** Where that branch has been before. */
  earlierHeads: string[];
  /** Whether the integration branch was started from this branch. */
  isOrigin: boolean;
  /** The commit of it that the integration branch last took in, if that is recorded. */
  lastSynced?: string;
}

type Notify = (message: string) => void;

/** Creates the integration branch, or brings one from an earlier run up to date. */
export async function syncBranch(branch: IntegrationBranch, notify: Notify): Promise<void> {
  const { repository, name } = branch;
  const [head, { exitCode }] = await Promise.all([
    repository.resolve("HEAD"),
    repository.run(["check-ref-format", `refs/heads/${name}`], { answers: [1] }),
  ]);
  if (!head) {
    throw new WorkError(
      "no_commits",
      "Workspaces start from a commit, and this repository has none. Commit something first.",
    );
  }
  if (exitCode !== 0 || name.startsWith("-") || name === "HEAD") {
    throw new WorkError("branch_unavailable", `"${name}" is not a name for a git branch.`);
  }
  branch.checkoutHead = head;
  // If another worker moves the branch meanwhile, the decision is made again.
  while (
    !(await (branch.remote
      ? syncWithRemote(branch, notify)
      : syncWithCheckout(branch, head, notify)))
  );
}

async function syncWithCheckout(
  branch: IntegrationBranch,
  head: string,
  notify: Notify,
): Promise<boolean> {
  const { repository, name } = branch;
  // Git drops these keys with the branch. One that has no origin is the user's own.
  const [originKey, baseKey] = [`branch.${name}.tasksOrigin`, `branch.${name}.tasksBase`];
  const [existing, checkout, origin, base] = await Promise.all([
    repository.getBranch(name),
    repository.git(["branch", "--show-current"]),
    repository.getConfig(originKey),
    repository.getConfig(baseKey),
  ]);
  if (existing?.checkout) await branch.assertNotCheckedOut();
  if (existing && origin === undefined) return true;
  const record = async (): Promise<void> => {
    if (origin !== checkout) await repository.git(["config", originKey, checkout]);
    if (base !== head) await repository.git(["config", baseKey, head]);
  };
  if (!existing) {
    // First, so that a crash cannot leave a branch that seems to be the user's.
    await record();
    return repository.moveBranch(name, head, undefined).catch((error: unknown) => {
      throw new WorkError(
        "branch_unavailable",
        `Cannot use the branch ${name}. Name another. ${getMessage(error)}`,
      );
    });
  }

  const reflog =
    checkout &&
    (await repository.git(["rev-list", "--walk-reflogs", "-200", `refs/heads/${checkout}`, "--"]));
  const source = {
    head,
    earlierHeads: splitOutput(reflog),
    isOrigin: origin === checkout,
    lastSynced: base,
  };
  const tip = await planSync(branch, existing.commit, source, notify);
  if (!tip) return true;
  if (!(await branch.advance(existing.commit, tip))) return false;
  await record();
  return true;
}

async function syncWithRemote(branch: IntegrationBranch, notify: Notify): Promise<boolean> {
  const { remote, name } = branch;
  const defaultBranch = await remote?.getDefaultBranch();
  const head = defaultBranch && (await remote?.fetchBranch(defaultBranch));
  if (!head)
    throw new WorkError("remote_unavailable", `The remote ${remote?.name} has no default branch.`);
  const tip = await branch.findTip();
  if (!tip) return branch.advance(undefined, head);
  // No record on this machine says who made a remote branch, so only the worker's own names count.
  if (!name.startsWith("tasks/")) return true;
  const next = await planSync(branch, tip, { head, earlierHeads: [], isOrigin: true }, notify);
  return !next || branch.advance(tip, next);
}

/** The commit that the branch should be at. Undefined if it cannot take in the source. */
async function planSync(
  branch: IntegrationBranch,
  tip: string,
  source: Source,
  notify: Notify,
): Promise<string | undefined> {
  const { repository, name } = branch;
  const { head, isOrigin } = source;
  const { landings, base } = await listLandings(branch, tip, source);
  if (landings.length === 0) {
    const hasForeignCommits = branch.remote && !(await repository.isAncestor(tip, head));
    return hasForeignCommits ? undefined : head;
  }
  const taken = await findTakenLandings(repository, landings, [head, ...source.earlierHeads], tip);
  const wasRewritten = isOrigin && !(await repository.isAncestor(base, head));
  if (taken.size > 0 || wasRewritten) {
    return restart(
      branch,
      tip,
      head,
      landings.filter((landing) => !taken.has(landing)),
      notify,
    );
  }
  if (await repository.isAncestor(head, tip)) return isOrigin ? tip : undefined;

  // Commits of some other branch that happens to be checked out are no part of this plan.
  const merge = isOrigin ? await repository.merge(tip, head) : undefined;
  if (merge?.conflicts.length === 0)
    return repository.commit(merge.tree, [tip, head], formatCheckoutMerge(name));
  notify(
    `${name} holds earlier work and lacks the checkout's latest commits. Tasks start from it as it is.`,
  );
  return undefined;
}

/** The commits with work that the branch has and the source lacks, oldest first, and the source's newest commit below them. */
async function listLandings(
  branch: IntegrationBranch,
  tip: string,
  { head, lastSynced }: Source,
): Promise<{ landings: Landing[]; base: string }> {
  const floor = lastSynced && (await branch.repository.resolve(lastSynced));
  const commits = await readCommits(
    branch.repository,
    [tip, `^${head}`, ...(floor ? [`^${floor}`] : [])],
    "--first-parent",
  );
  // With no record, whatever lies below the worker's first commit is the user's old history.
  // On a remote it may be anybody's, and must not be pushed over.
  const first =
    floor || branch.remote ? 0 : commits.findIndex(({ subject }) => isTaskTitle(subject));
  const own = first < 0 ? [] : commits.slice(first);
  const landings: Landing[] = [];
  let base = own[0]?.parents[0] ?? tip;
  for (const commit of own) {
    if (commit.subject !== formatCheckoutMerge(branch.name)) landings.push({ ...commit, base });
    else base = commit.parents[1] ?? base;
  }
  return { landings, base };
}

/** Starts again from the user's HEAD, and carries over only the work that they have not taken. */
async function restart(
  branch: IntegrationBranch,
  oldTip: string,
  head: string,
  untaken: Landing[],
  notify: Notify,
): Promise<string | undefined> {
  const { repository, name, remote } = branch;
  if (remote && untaken.some(({ subject }) => !isTaskTitle(subject))) {
    throw new WorkError(
      "branch_unavailable",
      `${name} on ${remote.name} has been merged in part, and holds commits that are not the worker's. Merge or delete it, or name another branch.`,
    );
  }
  let tip = head;
  let carried = 0;
  for (const { id, parents, message, subject } of untaken) {
    const { tree, conflicts } = await repository.replay(tip, parents[0] as string, id);
    if (conflicts.length > 0) {
      throw new WorkError(
        "branch_unavailable",
        `${name} must start again from your commits, but "${subject}" conflicts with them in ${formatPaths(conflicts)}. ` +
          "Take that work yourself and delete the branch, or name another branch.",
      );
    }
    if (tree === (await repository.getTree(tip))) continue;
    tip = await repository.commit(tree, [tip], message.trim());
    carried++;
  }
  const backup = `${name}-old-${oldTip.slice(0, 8)}`;
  await (remote ?? repository).moveBranch(backup, oldTip, undefined);
  const rest = carried > 0 ? `, with the ${carried} of its commits that you had not taken` : "";
  notify(`${name} starts again from your latest commit${rest}. Its old tip is kept as ${backup}.`);
  return tip;
}
