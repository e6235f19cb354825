import * as z from "zod/mini";

const optional = z.optional;
const text = optional(z.string());
const flag = optional(z.boolean());
const count = optional(z.number());
// Jobs come from a store that others can write, and these go into commands and paths.
const commit = z.string().check(z.regex(/^[0-9a-f]{40,64}$/));
const word = z.string().check(z.regex(/^[0-9a-z]+$/));

const usage = z.object({ inputTokens: z.number(), outputTokens: z.number(), costUsd: count });

const failure = z.object({
  kind: z.enum([
    "prepare",
    "execute",
    /** The agent ended its turn without saying that the task is done, or it gave the task up. */
    "incomplete",
    /** The workspace cannot be merged as it is, as after an unfinished rebase. */
    "workspace",
    /** The remote refused the work for its content. */
    "push",
    /** The work adds a secret, or a file that is too large. */
    "content",
    "check",
    "hook",
    "conflict",
    "review",
    /** The agent has no permission to edit. */
    "permission",
    /** The agent cannot be used at all, as when it is logged out. */
    "agent",
    /** Something of the worker's own failed, such as a git command. */
    "error",
  ]),
  cause: z.string(),
  /** The run that failed, and the end of its output. */
  run: text,
  output: text,
  isAgent: flag,
  /** It is not retried, because a person stopped the run or a retry would fail in the same way. */
  isFinal: flag,
  /** The cause may lie outside the task, so it counts towards the circuit breaker. */
  maybeSystemic: flag,
  /** The check also fails without the task's work. */
  failsOnBase: flag,
  /** The shell did not find a program. With `failsOnBase`, it did not there either. */
  isMissingCommand: flag,
  /** The set-up is at fault and no task is, so the worker stops. */
  isSetUp: flag,
});

/** How one run of an agent, a command or a function ended. */
const turn = z.union([
  z.object({ kind: z.literal("done"), result: z.string() }),
  z.object({ kind: z.literal("unconfirmed"), message: z.string(), run: text }),
  /** A usage limit or an outage. */
  z.object({ kind: z.literal("limited"), failure, resetsAt: count }),
  z.object({ kind: z.enum(["failed", "silent", "session_lost"]), failure }),
  /** `atCap`: a cap on spending ended it, and not the end of its worker. */
  z.object({ kind: z.literal("interrupted"), atCap: flag }),
]);

/** Why the executor gets another turn. */
const feedback = z.union([
  z.object({ kind: z.literal("failure"), failure }),
  z.object({ kind: z.enum(["follow_up", "interrupted", "answered", "unblocked", "updated"]) }),
]);

/** What a turn is told, apart from the task. */
const promptData = z.object({
  feedback: optional(feedback),
  /** The titles of what was merged into the workspace, and the files that conflict with it. */
  landed: optional(z.array(z.string())),
  conflicts: optional(z.array(z.string())),
  /** The landed tasks that changed those files. They are not among the titles. */
  conflictingTasks: optional(z.array(word)),
  /** Conflicts that show no markers. Each name is in JSON, which can hold any bytes, with a hash of the file. */
  markerlessConflicts: optional(z.array(z.object({ name: z.string(), hash: z.string() }))),
});

const landing = z.object({ id: word, commit, from: optional(commit) });

/** The change from `base`, a commit of the integration branch, to `head`. */
const work = z.object({
  base: commit,
  head: commit,
  /** What stands for `head` on the remote. */
  snapshot: optional(commit),
  /** The title of the executor's first commit. */
  title: text,
  /** Stands for the lines that it adds and removes. Set only where a person's approval is needed. */
  linesHash: text,
  /** `head` is only a backup: it holds conflict markers, for example. */
  hasProblems: flag,
  /** It was made with no permission to edit, and lands only once that is given. */
  isUnpermitted: flag,
  /** New paths that git ignores. */
  ignored: optional(z.array(z.string())),
  /** Files of the set-up that the executor changed. Those changes are in no commit. */
  preparedEdits: optional(z.array(z.string())),
  /** The earlier work of the task's ancestors, which this work was built on, oldest first. */
  included: optional(
    z.array(
      z.object({
        ...{ task: word, title: z.string(), id: word, base: commit, head: commit },
        /** The sign-offs that it lacks, which the work that includes it then needs. */
        needsApproval: flag,
        needsReview: flag,
        /** An agent made it, so its changes to tests need a verdict whatever runs the subtask. */
        isByAgent: flag,
      }),
    ),
  ),
  /** For a parent: its earlier work, which landed with a subtask. */
  earlier: optional(z.object({ base: commit, head: commit, snapshot: optional(commit), landing })),
  /** For a task that brings the integration branch up to date with its base. */
  update: optional(
    z.object({
      baseCommit: commit,
      rebuild: optional(
        z.object({ onto: commit, replays: optional(commit), plain: optional(commit) }),
      ),
    }),
  ),
});

/** The files that a task left changed in the checkout, by the hashes of their names, and HEAD at that time. */
const uncommitted = z.object({ head: commit, files: z.array(word) });

/** A sign-off is required from the first worker that asks for it, so that no later worker skips it. */
const signOff = z.object({ approvedHead: optional(commit) });

/** What work has done to the files that judge it. */
const testChange = z.object({
  /** The first of `fileCount`, deletions first. */
  files: z.array(z.object({ path: z.string(), change: z.enum(["modified", "deleted", "added"]) })),
  fileCount: z.number(),
  /** How the check ends on the work with those files put back. */
  earlierTests: z.enum(["passed", "failed", "not_run"]),
  failure: optional(failure),
  /** What the reviewing agent said or, until then, the agent that did the work. */
  explanation: text,
  /** The work lands only with the approval of this one, or of a person. */
  judge: optional(z.enum(["reviewer", "person"])),
  approvedBy: optional(z.enum(["reviewer", "person"])),
});

/** What every job has, also a finished one. */
const recordFields = {
  /** Counts from 1. Only a failure that uses up a try raises it. */
  attempt: z.number(),
  /** Fixed at the first claim. An empty string is the default profile. */
  profile: text,
  /** Random. The ids of the job's landings are derived from it. */
  nonce: word,
  /** The checkout, the machine and the integration branch that the work is for. */
  place: z.object({ repository: text, machine: text, branch: text, remote: text }),
  usage: optional(usage),
  work: optional(work),
  /** The commit that the guard has let through, and what it found there. */
  guard: optional(z.object({ head: commit, testChange: optional(testChange) })),
  /** The task's purpose is to bring the integration branch up to date with its base. */
  updatesBranch: flag,
  /** For a plan: what its final review wrote of the branch as it was at `head`. */
  overview: optional(z.object({ head: commit, title: text, summary: z.string() })),
  /** A check has run on the work, so a worker or a revert that has no check says so. */
  requiresCheck: flag,
  /** The attempts that have ended. `runCount` is how many runs the task had had by then. */
  endedAttempts: z.array(
    z.object({
      number: z.number(),
      runCount: z.number(),
      failure: optional(z.pick(failure, { kind: true, cause: true, run: true })),
    }),
  ),
};

/** How far a task had got: the number of its notes, and a hash of its description. */
const mark = { notes: z.number(), description: z.string() };

/** `owner` is the executor's own name, and `answeredAt` the time of the plan's latest answer. */
const seen = z.object({
  ...mark,
  owner: text,
  plan: optional(z.object({ ...mark, answeredAt: text })),
});

/** What a job has in every phase but `done`. */
export const progressFields = {
  ...recordFields,
  workspace: optional(word),
  /** `agent` identifies the agent that the session belongs to. */
  session: optional(z.object({ agent: z.string(), id: text, usage: optional(usage) })),
  /** What the executor has been told. */
  seen: optional(seen),
  /** What it had been told before the turns whose prompts it may never have read. */
  unreadSince: optional(seen),
  /** A hash of the result that the task had before this job. */
  earlierResult: text,
  /** For a parent that was reopened to do its own work again: the subtasks that do not stand in for that. */
  earlierSubtasks: optional(z.array(word)),
  /** No turn of the agent `pausedAgent` starts before this time, in milliseconds since 1970. */
  notBefore: count,
  pausedAgent: text,
  /** The commit of the latest conflict. A second conflict with it is no progress, and uses up a try. */
  conflictedWith: optional(commit),
  /** By a person, and by a reviewing agent. */
  approval: optional(signOff),
  review: optional(signOff),
  /** The work that a person last approved or rejected, and the reason for a rejection. */
  lastVerdict: optional(
    z.object({ base: commit, head: commit, linesHash: text, approved: z.boolean(), reason: text }),
  ),
  /** What the agent's finished turns have said of the work. */
  resultSoFar: text,
  /** For a plan: how many final reviews have found gaps since a person was last asked. */
  gapRounds: count,
  /** Bounds for the loops that use up no try. */
  counters: z.object({
    followUps: count,
    silences: count,
    pauses: count,
    firstPausedAt: count,
    sessions: count,
    updates: count,
    objections: count,
    errors: count,
    /** Failed preparations in a row, and how often it then passed without the work. */
    prepares: count,
    passesWithoutWork: count,
  }),
};

const inPhase = <Name extends string, Fields extends z.core.$ZodShape>(
  name: Name,
  fields: Fields,
) => z.object({ ...progressFields, phase: z.literal(name), ...fields });

/** `mayHaveLanded`: an earlier submission may have landed without being recorded. */
const submitted = { result: z.string(), mayHaveLanded: flag };

export const jobSchema = z.discriminatedUnion("phase", [
  inPhase("workspace", {
    promptData,
    /** Go on from the work as it is, merge the integration branch into it, or start again without it. */
    start: z.enum(["keep", "merge", "restart"]),
    /** The task needs no turn, as when its subtasks have done the work. */
    isDone: flag,
  }),
  inPhase("prepare", { promptData }),
  /** `run` is set from before a run starts until its outcome is recorded. */
  inPhase("execute", { promptData, run: text }),
  inPhase("commit", { promptData, turn }),
  inPhase("guard", { result: z.string() }),
  inPhase("review", { result: z.string(), run: text }),
  inPhase("final_review", { run: text }),
  inPhase("queued", submitted),
  inPhase("check", submitted),
  z.object({
    ...recordFields,
    phase: z.literal("done"),
    /** False if the task was completed by force, and the job ended without landing `work`. */
    hasLanded: z.boolean(),
    /** Absent if the task changed nothing, or worked in place. */
    landing: optional(landing),
    uncommitted: optional(uncommitted),
    unchanged: flag,
    /** The task's result is an agent's, and not a command's output. */
    hasAgentResult: flag,
  }),
]);

/** A task's progress. It is stored with the task, so that any worker can go on from it. */
export type Job = z.infer<typeof jobSchema>;
export type JobIn<Name extends Job["phase"]> = Extract<Job, { phase: Name }>;
export type ActiveJob = Exclude<Job, { phase: "done" }>;
export type Work = z.infer<typeof work>;
export type Uncommitted = z.infer<typeof uncommitted>;
export type Failure = z.infer<typeof failure>;
export type Turn = z.infer<typeof turn>;
export type Feedback = z.infer<typeof feedback>;
export type PromptData = z.infer<typeof promptData>;
export type StoredTestChange = z.infer<typeof testChange>;

/** What the guard found in the job's latest work. */
export function getTestChange({ guard, work }: Job): StoredTestChange | undefined {
  return guard?.head === work?.head ? guard?.testChange : undefined;
}

/** The run whose outcome the job has yet to record. */
export function getRun(job: Job): string | undefined {
  return "run" in job ? job.run : undefined;
}

declare const changed: unique symbol;

/** The brand keeps TypeScript from concluding that work with no change is undefined. */
export function hasChange(work: Work | undefined): work is Work & { [changed]: true } {
  return work !== undefined && work.head !== getJudgedBase(work);
}

/** The commit that the guard and a reviewer compare work with. In a rebuild, `base` has the earlier steps and lacks the replayed tests. */
export function getJudgedBase({ base, update }: Work): string {
  return update?.rebuild?.plain ?? base;
}

/** Whether the executor's files may hold work that `job.work` does not. */
export function hasUnsavedWork(job: Job): boolean {
  return job.phase === "commit" || (job.phase === "execute" && job.run !== undefined);
}
