import { findCheckoutChanges, formatPaths, GitError, hashChangedLines } from "@tasks/git";
import type { JobEvent } from "../job/events.js";
import { type Failure, getJudgedBase, hasChange, type JobIn, type Work } from "../job/job.js";
import { formatTitle } from "../landing/commit-messages.js";
import { findWorkspace, type IsolatedContext } from "./context.js";
import { pushWork } from "./guard.js";

const maxIgnoredPaths = 20;

/** Saves a turn's work on a branch of the user's repository, and says whether it can be merged. */
export async function commit(job: JobIn<"commit">, context: IsolatedContext): Promise<JobEvent> {
  const { task } = context.claim;
  const { kept } = context.isolation.branch;
  const workspace = findWorkspace(context);
  if (!workspace) return { kind: "workspace_lost" };
  const { base, head, title, ignored, problems, branches } = await kept.save(
    task.id,
    workspace,
    formatTitle(task),
  );
  if (branches.length === 0 && job.turn.kind !== "interrupted" && !hasChange(job.work))
    await warnOfCheckoutChanges(context);

  const causes = problems.map(({ message }) => message);
  const unresolved = (job.turn.kind === "done" ? (job.promptData.markerlessConflicts ?? []) : [])
    .map(({ name, hash }) => ({ name: String(JSON.parse(name)), hash }))
    .filter(({ name, hash }) => workspace.hashFile(name) === hash);
  if (unresolved.length > 0) {
    const files = formatPaths(unresolved.map(({ name }) => name));
    causes.push(
      `The conflict in ${files} was left as it is, which drops one side's change. Resolve it, or confirm that this is right`,
    );
  }
  if (workspace.hasUnsavedWork) causes.push(`The files are in ${workspace.folder}`);
  const failure: Failure | undefined =
    causes.length > 0 ? { kind: "workspace", cause: causes.join(". ") } : undefined;
  // Commits of the user's other branches must not be published or built on.
  if (problems.some(({ kind }) => kind === "foreign_commits"))
    return { kind: "committed", work: job.work ?? { base, head: base }, failure };

  const edits = await workspace.listPreparedEdits();
  const unnamed = edits.filter(
    ({ name, isIgnored }) => !isIgnored && !job.work?.preparedEdits?.includes(name),
  );
  if (unnamed.length > 0)
    context.warn(
      `#${task.id} changed ${formatPaths(
        unnamed.map(({ name }) => name),
        5,
      )}, which the set-up made or copied, so that change is not merged. If it should be, commit the file first.`,
    );
  const preparedEdits = [
    ...new Set([
      ...(job.work?.preparedEdits ?? []),
      ...[...unnamed, ...edits].map(({ name }) => name),
    ]),
  ];

  const judged = getJudgedBase({ ...job.work, base, head });
  const work: Work = {
    ...{ ...job.work, base, head, snapshot: undefined, title: job.work?.title ?? title },
    preparedEdits: preparedEdits.length > 0 ? preparedEdits.slice(0, maxIgnoredPaths) : undefined,
    linesHash:
      job.approval && (await hashChangedLines(context.isolation.branch.repository, judged, head)),
    ignored: ignored.length > 0 ? ignored.slice(0, maxIgnoredPaths) : undefined,
  };
  try {
    return {
      kind: "committed",
      work: { ...work, snapshot: await pushWork(context, work) },
      failure,
    };
  } catch (error) {
    if (!(error instanceof GitError && error.code === "content_refused")) throw error;
    const refusal: Failure = {
      kind: "push",
      cause: "The remote refuses the work",
      output: error.message,
    };
    return { kind: "committed", work, failure: failure ?? refusal };
  }
}

/** An agent that follows an absolute path edits the user's own files, and not its workspace. */
async function warnOfCheckoutChanges({
  runtime,
  claim,
  isolation,
  warn,
}: IsolatedContext): Promise<void> {
  const turn = claim.task.attempts?.findLast(({ step }) => step === "execute");
  const run = turn && (await runtime.get(turn.run));
  if (!run) return;
  const { files, hasMovedHead } = await findCheckoutChanges(
    isolation.branch.repository,
    run.startTime,
  );
  if (files.length === 0 && !hasMovedHead) return;
  warn(
    `Your checkout changed (${files.length > 0 ? formatPaths(files, 5) : "a new commit"}) while #${claim.task.id} ran, and its workspace did not. ` +
      "If that was not you, the task wrote outside its workspace.",
  );
}
