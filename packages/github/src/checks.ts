import { stripVTControlCharacters } from "node:util";
import * as z from "zod/mini";
import { ignore } from "./errors.js";
import type { GitHubRepository } from "./repository.js";

/** `stopped`: it was cancelled, could not start or waits for approval, which says nothing of the code. */
type State = "passed" | "skipped" | "pending" | "failed" | "stopped";

/** A job of GitHub Actions that failed, or a check or status of another service. */
export interface FailedCheck {
  name: string;
  url?: string;
  /** For GitHub Actions. `attempt` counts from 1, and `position` from 0. */
  job?: { id: number; run: number; attempt: number; step?: { name: string; position: number } };
}

export interface Checks {
  /** `none` is not a pass. It is `pending` until every check has ended. */
  state: Exclude<State, "skipped"> | "none";
  failures: FailedCheck[];
}

const link = z.nullish(z.string());
const progress = { status: z.nullable(z.string()), conclusion: z.nullable(z.string()) };

const runSchema = z.object({
  ...progress,
  id: z.number(),
  name: z.nullish(z.string()),
  event: z.string(),
  head_repository: z.nullable(z.object({ full_name: z.string() })),
  workflow_id: z.number(),
  run_attempt: z.optional(z.number()),
  html_url: link,
});

const jobSchema = z.object({
  ...progress,
  id: z.number(),
  name: z.string(),
  html_url: link,
  steps: z.optional(z.array(z.object({ ...progress, name: z.string() }))),
});

const checkRunSchema = z.object({
  ...progress,
  name: z.string(),
  html_url: link,
  app: z.nullable(z.object({ slug: z.optional(z.string()) })),
});

const statusSchema = z.object({ state: z.string(), context: z.string(), target_url: link });

const states: Record<string, State> = {
  success: "passed",
  neutral: "skipped",
  skipped: "skipped",
  pending: "pending",
  failure: "failed",
  error: "failed",
  timed_out: "failed",
};

function getState({ status, conclusion }: Record<"status" | "conclusion", string | null>): State {
  return status === "completed" ? (states[conclusion ?? ""] ?? "stopped") : "pending";
}

/** Other events, such as a stranger's review, say nothing of the code, and their logs may have anyone's text. */
const ciEvents = [
  "push",
  "pull_request",
  "pull_request_target",
  "merge_group",
  "workflow_dispatch",
];

/**
 * What CI says of one commit, which must be given by its full id. It covers Actions, check runs and
 * statuses. A token that cannot read check runs still gets the other two. `fork` names the one that has it.
 */
export async function readChecks(
  github: GitHubRepository,
  commit: string,
  fork?: string,
): Promise<Checks> {
  const { client, path } = github;
  const allRuns = await client.list(runSchema, `${path}/actions/runs`, {
    key: "workflow_runs",
    query: { head_sha: commit },
  });
  // A fine-grained token cannot read check runs. Those of Actions are in `allRuns` too.
  const checkRuns = await client
    .list(checkRunSchema, `${path}/commits/${commit}/check-runs`, { key: "check_runs" })
    .catch(ignore("forbidden"));
  // The combined state is `pending` when there is no status, so only the list is used.
  const statuses = await client.list(statusSchema, `${path}/commits/${commit}/status`, {
    key: "statuses",
  });

  // Anyone can open a pull request with the same commit from a fork of their own.
  const sources = [github.name, fork ?? github.name];
  const oldestFirst = allRuns
    .filter(
      (run) =>
        ciEvents.includes(run.event) && sources.includes(run.head_repository?.full_name ?? ""),
    )
    .sort((a, b) => a.id - b.id);
  const runs = [
    ...new Map(oldestFirst.map((run) => [`${run.workflow_id} ${run.event}`, run])).values(),
  ];
  const others = [
    ...(checkRuns ?? [])
      .filter(({ app }) => app?.slug !== "github-actions")
      .map((check) => ({ name: check.name, url: check.html_url, state: getState(check) })),
    ...statuses.map(({ context, target_url, state }) => ({
      name: context,
      url: target_url,
      state: states[state] ?? "stopped",
    })),
  ];
  const found = new Set([...runs.map(getState), ...others.map(({ state }) => state)]);
  const state = (["pending", "failed", "stopped", "passed"] as const).find((each) =>
    found.has(each),
  );
  if (state !== "failed") return { state: state ?? "none", failures: [] };

  const failures: FailedCheck[] = others
    .filter((check) => check.state === "failed")
    .map(({ name, url }) => ({ name, url: url ?? undefined }));
  for (const run of runs.filter((each) => getState(each) === "failed"))
    failures.push(...(await listFailedJobs(github, run)));
  return { state, failures };
}

async function listFailedJobs(
  { client, path }: GitHubRepository,
  run: z.infer<typeof runSchema>,
): Promise<FailedCheck[]> {
  const jobs = await client.list(jobSchema, `${path}/actions/runs/${run.id}/jobs`, { key: "jobs" });
  const failed = jobs.filter((job) => getState(job) === "failed");
  if (failed.length === 0) return [{ name: run.name ?? "", url: run.html_url ?? undefined }];
  return failed.map(({ id, name, html_url, steps = [] }) => {
    const position = steps.findIndex((step) => getState(step) === "failed");
    const step = steps[position] && { name: steps[position].name, position };
    const job = { id, run: run.id, attempt: run.run_attempt ?? 1, step };
    return { name: `${run.name} / ${name}`, url: html_url ?? undefined, job };
  });
}

/** Runs the failed jobs of a workflow run again. The run must have ended. */
export async function rerunFailedJobs(
  { client, path }: GitHubRepository,
  run: number,
): Promise<void> {
  await client.write(z.unknown(), "POST", `${path}/actions/runs/${run}/rerun-failed-jobs`, {});
}

/** The log of the step that failed, without colours and times. Undefined if GitHub has none. */
export async function readFailedLog(
  { client, path }: GitHubRepository,
  { job }: FailedCheck,
): Promise<string | undefined> {
  if (!job) return undefined;
  const read = (part: string): Promise<string | undefined> =>
    client.getText(`${path}/actions/jobs/${job.id}/${part}`).catch(ignore("not_found"));
  const ofStep = job.step && (await read(`steps/${job.step.position}/logs`));
  const log = ofStep || cutAfterLastError(await read("logs"));
  return (
    log &&
    stripVTControlCharacters(log)
      .replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z /gm, "")
      .trim()
  );
}

/** A job's log ends with the runner's clean-up. The runner marks the end of a step that fails. */
function cutAfterLastError(log: string | undefined): string | undefined {
  const at = log?.lastIndexOf("##[error]") ?? -1;
  const end = at === -1 ? -1 : (log?.indexOf("\n", at) ?? -1);
  return end === -1 ? log : log?.slice(0, end);
}
