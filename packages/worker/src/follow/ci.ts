import { clip, printable, singleLine } from "@tasks/core";
import type { Repository } from "@tasks/git";
import {
  type FailedCheck,
  GitHubError,
  type Pull,
  readChecks,
  readFailedLog,
  rerunFailedJobs,
} from "@tasks/github";
import { redactSecrets } from "../guard/secrets.js";
import type { FollowContext, PlanState } from "./context.js";
import { findRepair, isHandled, type Repair } from "./repairs.js";

/** How long a commit may have no checks before the person is told. */
const startLimitMs = 10 * 60_000;
const maxLogs = 5;
const maxLogCharacters = 12_000;

/** What this worker has seen of one commit's CI. */
export interface CiWatch {
  commit: string;
  since: number;
  /** The workflow runs that it has asked to run again. GitHub may not show that at once. */
  reruns: Set<number>;
}

export type CiVerdict =
  /** `waiting`: look again at the next poll. `needs_base`: the base has fixed what fails. */
  { kind: "settled" | "waiting" | "needs_base" } | { kind: "repair"; repair: Repair };

/** Decides what CI's result for the commit in `watch` calls for, and runs a first failure again. */
export async function judgeCi(
  context: FollowContext,
  state: PlanState,
  pull: Pull,
  watch: CiWatch,
): Promise<CiVerdict> {
  const { github, worker, warn } = context;
  const { commit } = watch;
  const tell = (news: string): CiVerdict => {
    warn(`${pull.html_url}, at ${commit.slice(0, 8)}: ${news}`);
    return { kind: "settled" };
  };
  const { state: result, failures } = await readChecks(github, commit, pull.head.repo?.full_name);
  if (result === "passed") return { kind: "settled" };
  if (result === "pending") return { kind: "waiting" };
  if (result === "stopped") return tell("CI was cancelled, or waits for a maintainer's approval.");
  if (result === "none") {
    if (worker.clock.now() - watch.since < startLimitMs) return { kind: "waiting" };
    return tell(
      "No CI has run. A push with the GITHUB_TOKEN of Actions starts none, and nor does a pull request that conflicts.",
    );
  }

  const importId = `${pull.html_url}/commits/${commit}`;
  if (isHandled(state, importId)) {
    const task = findRepair(state, importId);
    return task?.unchanged
      ? tell(`CI still fails, and #${task.id} found nothing to change.`)
      : { kind: "settled" };
  }
  if (await rerun(context, failures, watch)) return { kind: "waiting" };

  const { commit: baseTip } = await context.fetchBase(pull.base.ref);
  const onBase = baseTip ? await readChecks(github, baseTip) : undefined;
  const own = omit(failures, onBase?.failures);
  if (own.length === 0) return tell(`CI fails, and it fails on ${pull.base.ref} too.`);
  const repository = worker.shared.repository as Repository;
  const fork = baseTip && (await repository.findMergeBase(commit, baseTip));
  if (fork && fork !== baseTip && omit(own, (await readChecks(github, fork)).failures).length === 0)
    return { kind: onBase?.state === "pending" ? "waiting" : "needs_base" };
  if (fork === baseTip && onBase?.state === "pending") return { kind: "waiting" };

  const subject = `Fix CI: ${clip(singleLine(own.map(({ name }) => name).join(", ")), 100)}`;
  const description = await describeFailures(context, own);
  return { kind: "repair", repair: { importId, subject, description } };
}

function omit(failures: FailedCheck[], others: FailedCheck[] = []): FailedCheck[] {
  return failures.filter(({ name }) => !others.some((other) => other.name === name));
}

/** True if a second try is under way. GitHub counts the tries, so a restart adds none. */
async function rerun(
  { github, warn }: FollowContext,
  failures: FailedCheck[],
  { reruns }: CiWatch,
): Promise<boolean> {
  const runs = new Set(failures.flatMap(({ job }) => (job?.attempt === 1 ? job.run : [])));
  try {
    for (const run of runs) {
      if (!reruns.has(run)) await rerunFailedJobs(github, run);
      reruns.add(run);
    }
  } catch (error) {
    if (!(error instanceof GitHubError && ["forbidden", "refused"].includes(error.code)))
      throw error;
    warn(`CI was not run again, so its first failure counts. ${error.message}`);
    return false;
  }
  return runs.size > 0;
}

async function describeFailures(
  { github }: FollowContext,
  failures: FailedCheck[],
): Promise<string> {
  const parts = [
    "CI fails on this plan's pull request, and not on its base. Find the cause and fix it. Do not weaken or skip what fails. If the cause is outside this repository, change nothing and say so.",
  ];
  const share = Math.floor(maxLogCharacters / Math.min(failures.length, maxLogs));
  for (const failure of failures.slice(0, maxLogs)) {
    const { name, job, url } = failure;
    const log = await readFailedLog(github, failure);
    parts.push(`${name} failed${job?.step ? ` at the step "${job.step.name}"` : ""}.`);
    // The scan gets more than is kept, since a secret that is cut in two is not found.
    const end = log && (await redactSecrets(log.slice(-2 * maxLogCharacters))).slice(-share);
    parts.push(end ? `The end of its log:\n${printable(end)}` : `It has no log here. ${url ?? ""}`);
  }
  if (failures.length > maxLogs) parts.push(`${failures.length - maxLogs} more failed.`);
  return parts.join("\n\n");
}
