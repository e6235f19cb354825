import { lstatSync } from "node:fs";
import path from "node:path";
import { formatPaths, hashFile, readStatus } from "@tasks/git";
import type { Isolation, StepContext } from "../context.js";
import type { JobEvent } from "../job/events.js";
import type { Failure } from "../job/job.js";

/** Saves a turn's work on a branch of the user's repository, and says whether it can be merged. */
export async function commit(context: StepContext, { branch }: Isolation): Promise<JobEvent> {
  const { claim, job, lease } = context;
  if (!lease) return { kind: "workspace_lost" };
  const { workspace } = lease;
  const { base, head, ignored, problems, branches } = await branch.saveWork(workspace, claim.task);
  context.synced = undefined;
  if (branches.length === 0 && job.turn?.kind !== "interrupted")
    await warnOfCheckoutChanges(context);
  const causes = problems.map(({ message }) => message);
  const unresolved = Object.entries(job.turn?.kind === "done" ? (job.unmarked ?? {}) : {})
    .filter(([name, hash]) => hashFile(path.join(workspace.folder, name)) === hash)
    .map(([name]) => name);
  if (unresolved.length > 0) {
    causes.push(
      `The conflict in ${formatPaths(unresolved)} was left as it is, which drops one side's change. Resolve it, or confirm that this is right`,
    );
  }
  if (causes.length === 0) return { kind: "committed", base, head, ignored };
  if (workspace.hasUnsavedWork) causes.push(`The files are in ${workspace.folder}`);
  const failure: Failure = { kind: "workspace", cause: causes.join(". ") };
  // Commits of the user's other branches must not be built on, even by another machine.
  const isForeign = problems.some(({ kind }) => kind === "foreign_commits");
  const sound = isForeign ? { base: job.base ?? base, head: job.head ?? base } : { base, head };
  return { kind: "committed", ...sound, ignored, failure };
}

/** A workspace is no sandbox: an agent that follows an absolute path edits the user's own files. */
async function warnOfCheckoutChanges({ worker, claim, job }: StepContext): Promise<void> {
  const turn = claim.task.attempts?.findLast(({ step }) => step === "execute");
  const run = turn && (await worker.options.runtime.get(turn.run));
  const repository = worker.isolation?.branch.repository;
  if (!run || !repository || job.head !== job.base) return;
  // File times come from a coarser clock.
  const since = run.startTime - 10;
  const isNewer = (file: string): boolean =>
    (
      lstatSync(file, { throwIfNoEntry: false }) ??
      lstatSync(path.dirname(file), { throwIfNoEntry: false }) ?? { ctimeMs: 0 }
    ).ctimeMs >= since;
  const { changed, untracked, head } = await readStatus(worker.root);
  const files = [...changed, ...untracked].filter((file) => isNewer(path.join(worker.root, file)));
  const hasCommitted =
    head !== worker.isolation?.branch.checkoutHead &&
    isNewer(path.join(repository.gitDir, "logs", "HEAD"));
  if (files.length === 0 && !hasCommitted) return;
  worker.warn(
    `Your checkout changed (${files.length > 0 ? formatPaths(files, 5) : "a new commit"}) while #${claim.task.id} ran, and its workspace did not. ` +
      "If that was not you, the task wrote outside its workspace.",
  );
}
