import { clip } from "@tasks/core";
import { findMergeBase, readDiff } from "@tasks/git";
import { findProtectedChanges, type ProtectedChanges } from "../guard/protected-changes.js";
import { type Finding, formatFinding, scanChange } from "../guard/scan-change.js";
import { redactSecrets } from "../guard/secrets.js";
import type { JobEvent } from "../job/events.js";
import { type Failure, getJudgedBase, hasChange, type JobIn, type Work } from "../job/job.js";
import { buildCommitMessage } from "../landing/commit-messages.js";
import { checkCommit } from "../landing/landing-queue.js";
import { findWorkspace, type IsolatedContext } from "./context.js";
import { toPrepareFailed } from "./prepare.js";

const maxNamedFiles = 50;
const maxDiffBytes = 100_000;

/** Scans finished work and, if it changes the files that judge it, runs the check without that change. */
export async function guard(job: JobIn<"guard">, context: IsolatedContext): Promise<JobEvent> {
  const { claim, profile, isolation } = context;
  const head = job.work && (await locateHead(context, job.work));
  if (!job.work || !head) return { kind: "workspace_lost" };
  const work = { ...job.work, head };
  const [findings, { changes, notable, commits }] = await Promise.all([
    scanWork(context, work),
    restoreEarlierTests(context, work),
  ]);
  if (findings.length > 0) return { kind: "failed", failure: describeFindings(findings) };

  let failure: Failure | undefined;
  for (const commit of commits) {
    if (!profile.check || failure) break;
    const candidate = { task: claim, check: profile.check, step: "guard" } as const;
    const event = await checkCommit(isolation.queue, commit, candidate, claim.signal);
    // An install that fails for a moment says nothing about the earlier tests.
    if (
      event.kind === "failed" &&
      event.failure.kind === "prepare" &&
      (job.counters.prepares ?? 0) < 2
    )
      return toPrepareFailed(job, context, event.failure, "unknown");
    if (event.kind === "failed" && !event.failure.isFinal) failure = event.failure;
    else if (event.kind !== "passed") return event;
  }
  const files = (failure ? changes : notable).toSorted(
    (a, b) => Number(b.change === "deleted") - Number(a.change === "deleted"),
  );
  if (files.length === 0) return { kind: "guarded" };
  // This goes into a pull request, where a command's output has no place.
  const said = await redactSecrets(job.resultSoFar ?? "");
  return {
    kind: "guarded",
    testChange: {
      files: files.slice(0, maxNamedFiles),
      fileCount: files.length,
      earlierTests: failure ? "failed" : profile.check ? "passed" : "not_run",
      failure,
      explanation: clip(said, 500) || undefined,
    },
  };
}

/** The work's changes to protected files, and the commits on which to run the earlier tests. */
export async function restoreEarlierTests(
  context: IsolatedContext,
  work: Work,
  onto?: string,
): Promise<ProtectedChanges & { commits: string[] }> {
  const { repository } = context.isolation.branch;
  const found = await compareWork(context, work, onto);
  const trees = found.restoredTree ? [found.restoredTree, ...found.partlyRestoredTrees] : [];
  const commits = trees.map((tree) =>
    repository.commit(tree, [work.head], "Restore the earlier tests"),
  );
  return { ...found, commits: await Promise.all(commits) };
}

/** A rebuild rests on commits that only the machine that began it has, so another starts it again. */
export async function isRebuildElsewhere(
  { isolation }: IsolatedContext,
  work: Work,
): Promise<boolean> {
  if (!work.update?.rebuild) return false;
  const commits = [work.update.rebuild.onto, getJudgedBase(work)];
  return !(await isolation.branch.repository.resolveAll(commits)).every(Boolean);
}

/** The commit here that has the work's files. Work from another machine is here only as its snapshot. */
export async function locateHead(
  context: IsolatedContext,
  work: Work,
): Promise<string | undefined> {
  const { repository, kept } = context.isolation.branch;
  if (await isRebuildElsewhere(context, work)) return undefined;
  // A workspace keeps its commit from being pruned.
  if (findWorkspace(context)?.checkpoint?.head === work.head) return work.head;
  return (
    (await repository.resolve(work.head)) ?? (await kept.locate(context.claim.task.id, work)).commit
  );
}

/** The secrets and large files that the work adds. */
export async function scanWork(context: IsolatedContext, work: Work): Promise<Finding[]> {
  if (!hasChange(work)) return [];
  const { allowSecrets, isolation } = context;
  const range = await getOwnChange(context, work);
  return scanChange(isolation.branch.repository, { ...range, allowSecrets });
}

/** Puts the work on the remote, if there is one and the scan finds nothing. Returns its snapshot. */
export async function pushWork(context: IsolatedContext, work: Work): Promise<string | undefined> {
  const { branch, redact } = context.isolation;
  const { remote, kept } = branch;
  // Another machine could not go on from a rebuild.
  if (!remote || work.update?.rebuild?.plain) return undefined;
  if ((await scanWork(context, work)).length > 0) return undefined;
  const { task } = context.claim;
  // The title that it will land with, so that a remote's rule for titles treats both alike.
  const title = await buildCommitMessage(redact, work.title || task.subject, "", "");
  return kept.push(task.id, work, title);
}

/** The work's change to protected files alone, which a diff of all of it may have no room for. */
export async function readTestDiff(context: IsolatedContext, work: Work): Promise<string> {
  const { restoredTree, to } = await compareWork(context, work);
  if (!restoredTree) return "";
  const { repository } = context.isolation.branch;
  const { diff, files, truncated } = await readDiff(repository, restoredTree, to, maxDiffBytes);
  if (!truncated) return diff;
  const names = files.map(
    ({ path, additions, deletions }) => `${path} +${additions} -${deletions}`,
  );
  return `${diff}\nThis is cut short. All the files:\n${clip(names.join("\n"), 20_000)}`;
}

/** Each task's last change that touched no protected file. The queue asks again, and the answer lists the whole tree. */
const harmless = new WeakMap<object, { key: string; found: ProtectedChanges }>();

/** Compares the work with `onto` or else the branch, which may have gained tests since the task began. */
async function compareWork(
  context: IsolatedContext,
  work: Work,
  onto?: string,
): Promise<ProtectedChanges & { to: string }> {
  const { profile, protect, isolation } = context;
  const { repository } = isolation.branch;
  const compare = async (range: { from: string; to: string }) => {
    const options = { ...range, check: profile.check, protect };
    const key = JSON.stringify(options);
    const known = harmless.get(context.claim);
    const found =
      known?.key === key ? known.found : await findProtectedChanges(repository, options);
    if (!found.restoredTree) harmless.set(context.claim, { key, found });
    return { ...found, to: range.to };
  };
  const own = await compare(await getOwnChange(context, work, onto));
  if (!own.restoredTree || work.update) return own;
  const tip = onto ?? (await isolation.base.read()).tip;
  if (tip === work.base) return own;
  const mergeBase = await findMergeBase(repository, work.base, work.included ?? [], tip);
  const { tree, conflicts } = await repository.replay(tip, mergeBase, work.head);
  return conflicts.length > 0 ? own : compare({ from: tip, to: tree });
}

/** What a merge of the base brings with it is the user's. Only what differs from git's own merge is the task's. */
async function getOwnChange(
  { isolation }: IsolatedContext,
  work: Work,
  onto?: string,
): Promise<{ from: string; to: string }> {
  const { head, update } = work;
  if (!update || update.rebuild) return { from: getJudgedBase(work), to: head };
  const { repository } = isolation.branch;
  const tip = onto ?? (await isolation.base.read()).tip;
  const [plain, own] = await Promise.all([
    repository.merge(tip, update.baseCommit),
    repository.merge(tip, head),
  ]);
  return { from: plain.tree, to: own.tree };
}

function describeFindings(findings: Finding[]): Failure {
  const advice = [
    findings.some(({ line }) => line) &&
      'Remove each secret. A test can generate its own when it runs, or a person can list a fixture under "allowSecrets" in tasks.config.json.',
    findings.some(({ line }) => !line) && "Remove each large file, or track it with Git LFS.",
  ];
  return {
    kind: "content",
    cause: `The work adds what must not be committed: ${findings.map(formatFinding).join(", ")}`,
    output: advice.filter(Boolean).join("\n"),
  };
}
