import * as z from "zod/mini";
import type { HookWrapper } from "../hooks/hook-types.js";
import * as field from "./fields.js";
import type { Message } from "./message.js";
import { holdKinds, jobSchema, stages, statuses } from "./task.js";

const optional = z.optional;
const anObject = "must be an object";

const status = field.oneOf(statuses);

const content = {
  description: optional(field.text),
  activeForm: optional(field.text),
  /** An empty string clears it. */
  owner: optional(field.nameOrEmpty),
  /** Merged by key; `null` removes a key. */
  metadata: optional(field.metadata),
  priority: optional(field.priority),
  labels: optional(field.listOf(field.name)),
  /** An empty string clears it. */
  hold: optional(field.reasonOrEmpty),
};

const newTaskFields = {
  subject: field.subject,
  ...content,
  blockedBy: optional(field.listOf(field.reference)),
  blocks: optional(field.listOf(field.reference)),
  parent: optional(field.reference),
  /** Makes it a plan: its description is a goal, and its subtasks land on a branch of its own. */
  isPlan: optional(field.flag),
  /** For a plan: a folder in the repository that it is for. Default: the list's `cwd`. */
  cwd: optional(field.nonBlankText),
};

export const newTask = z.strictObject(newTaskFields, anObject);
export type NewTask = z.input<typeof newTask>;

const plannedTaskFields = {
  /**
   * A name by which other tasks in the same call can refer to this one. A key wins over an equal
   * id.
   */
  key: optional(field.reference),
  ...newTaskFields,
};

export const plan = field.listOf(z.strictObject(plannedTaskFields, anObject));
export type PlannedTask = z.input<typeof plan>[number];

const note = z.object({ text: field.text, author: field.text, at: field.time }, anObject);

const progressFields = {
  result: optional(field.text),
  createdAt: optional(field.time),
  startedAt: optional(field.time),
  completedAt: optional(field.time),
  archived: optional(field.flag),
};

export const importedTasks = field.listOf(
  z.strictObject(
    {
      ...plannedTaskFields,
      ...progressFields,
      /** The task's identity in its source. Kept as `metadata.importId`; a repeat is skipped. */
      importId: optional(field.nonBlankText),
      /**
       * The id of an existing task that this entry stands for. The entry is skipped, and its edges
       * point to that task.
       */
      sameAs: optional(field.taskId),
      status: optional(status),
      notes: optional(field.listOf(z.partial(note, { author: true, at: true }))),
    },
    anObject,
  ),
);
export type ImportedTask = z.input<typeof importedTasks>[number];

const taskIds = optional(field.listOf(field.taskId));

const completionFields = {
  note: optional(field.nonBlankText),
  result: optional(field.text),
  /** Overrides blockers, holds and ownership, and skips hooks. */
  force: optional(field.flag),
};

export const completion = z.strictObject(completionFields, anObject);
export type Completion = z.input<typeof completion>;

export const taskChanges = z.strictObject(
  {
    subject: optional(field.subject),
    ...content,
    status: optional(field.oneOf([...statuses, "deleted"])),
    addBlocks: taskIds,
    addBlockedBy: taskIds,
    removeBlocks: taskIds,
    removeBlockedBy: taskIds,
    addLabels: content.labels,
    removeLabels: content.labels,
    /** An empty string makes it a top-level task. */
    parent: optional(z.union([z.literal(""), field.taskId], "must be a task id, such as 3")),
    ...completionFields,
  },
  anObject,
);
export type TaskChanges = z.input<typeof taskChanges>;
export type CheckedChanges = z.output<typeof taskChanges>;

const expectation = z.strictObject(
  {
    status: optional(status),
    owner: optional(field.nameOrEmpty),
    /** It tells one claim from a later one by the same owner. */
    startedAt: optional(field.text),
    subject: optional(field.text),
    description: optional(field.text),
    priority: optional(field.priority),
    parent: optional(field.text),
    hold: optional(field.text),
  },
  anObject,
);
/**
 * What the caller last saw of a task, with an empty string for a field that was not set. If the
 * task differs now, the call fails with `conflict`.
 */
export type Expectation = z.input<typeof expectation>;

export const updateOptions = z.strictObject({ expect: optional(expectation) }, anObject);
export type UpdateOptions = z.input<typeof updateOptions>;

export const taskUpdates = field.listOf(
  z.strictObject({ id: field.taskId, changes: taskChanges, ...updateOptions.shape }, anObject),
);
export type TaskUpdate = z.input<typeof taskUpdates>[number];
export type CheckedUpdate = z.output<typeof taskUpdates>[number];

export const deleteOptions = z.strictObject(
  {
    /** Also erases the task's text from the history and from everything derived from it. */
    purge: optional(field.flag),
    /** Deletes the task even though someone else is working on it, or it is an unfinished plan. */
    force: optional(field.flag),
  },
  anObject,
);
export type DeleteOptions = z.input<typeof deleteOptions>;

export const runLink = z.strictObject(
  {
    run: field.nonBlankText,
    /** While this process lives, the claim is not abandoned. */
    process: optional(field.text),
    attempt: optional(field.count),
    step: optional(field.text),
  },
  anObject,
);
export type RunLink = z.input<typeof runLink>;

export const jobUpdate = z.strictObject(
  {
    job: jobSchema.check(z.refine(field.isJson, "must hold only JSON values")),
    run: optional(runLink),
    /** `pending` releases the task. `completed` runs no hooks: see `runCompletionHooks`. */
    status: optional(z.enum(["pending", "completed"], "must be pending or completed")),
    note: completionFields.note,
    result: completionFields.result,
    hold: content.hold,
    holdKind: optional(field.oneOf(holdKinds)),
  },
  anObject,
);
export type JobUpdate = z.input<typeof jobUpdate>;

export const reviews = field.listOf(
  z.strictObject(
    {
      id: field.taskId,
      approved: field.flag,
      /** The `job.head` that the person saw. The review is refused if the work has changed. */
      head: optional(field.text),
      reason: optional(field.nonBlankText),
    },
    anObject,
  ),
);
export type ReviewInput = z.input<typeof reviews>[number];
export type Review = z.output<typeof reviews>[number];

export const forecastQuery = z.strictObject(
  {
    label: optional(field.name),
    plan: optional(field.taskId),
    /** Further names that the caller claims under. */
    owners: optional(field.listOf(field.name)),
  },
  anObject,
);
export type ForecastOptions = z.input<typeof forecastQuery>;

const leaseMs = optional(field.milliseconds.check(z.gt(0, "must be more than 0")));

export const claimOptions = z.strictObject(
  {
    /** Without it, the next task is claimed. */
    id: optional(field.taskId),
    label: optional(field.name),
    /** The claim ends after this long, even if its process lives. */
    leaseMs,
    /** Refuse with `agent_busy` if the caller owns another unfinished task. */
    oneAtATime: optional(field.flag),
    /** Wait for a task to become ready: this many milliseconds or, with `true`, for ever. */
    wait: optional(z.union([field.flag, field.milliseconds], "must be true or milliseconds")),
    /** Aborting ends the wait, and the claim returns undefined. */
    signal: optional(z.custom<AbortSignal>()),
    /** Others who complete the task only record their result; this handle completes it. */
    supervised: optional(field.flag),
  },
  anObject,
);
export type ClaimOptions = z.input<typeof claimOptions>;
export type CheckedClaim = z.output<typeof claimOptions>;

export const taskQuery = z.strictObject(
  {
    status: optional(status),
    stage: optional(field.oneOf(stages)),
    /** Only tasks that need a person. */
    attention: optional(field.flag),
    /** An empty string matches tasks with no owner. */
    owner: optional(field.nameOrEmpty),
    label: optional(field.name),
    parent: optional(field.taskId),
    /** A plan and its tasks at any depth. An empty string matches the tasks that are in no plan. */
    plan: optional(z.union([z.literal(""), field.taskId], "must be a task id, such as 3")),
    isPlan: optional(field.flag),
    /** Every word must occur, in any case, in the subject, description, notes or result. */
    search: optional(field.text),
    /** Only ready tasks, by priority and then id. */
    ready: optional(field.flag),
    /** The archive in place of the working list. */
    archived: optional(field.flag),
    /** In progress, then pending, then completed. Without it the order is by id. */
    unfinishedFirst: optional(field.flag),
    offset: optional(field.count),
    limit: optional(field.count),
  },
  anObject,
);
export type TaskQuery = z.input<typeof taskQuery>;
export type CheckedQuery = z.output<typeof taskQuery>;

export const historyQuery = z.strictObject(
  {
    taskId: optional(field.taskId),
    /** Only the newest entries. */
    limit: optional(field.count),
  },
  anObject,
);
export type HistoryQuery = z.input<typeof historyQuery>;

const callback = <Fn>(): z.ZodMiniOptional<z.ZodMiniCustom<Fn, Fn>> =>
  optional(z.custom<Fn>((value) => typeof value === "function", "must be a function"));

export const importOptions = z.object(
  {
    /** Report what would happen, and change nothing. */
    dryRun: optional(field.flag),
    /** Called as the tasks are written, if the store takes long to write them. */
    onProgress: callback<(done: number, total: number) => void>(),
  },
  anObject,
);
export type ImportOptions = z.input<typeof importOptions>;

export const inboxOptions = z.strictObject(
  {
    limit: optional(field.count),
    /** Called with the messages before they are deleted. If it throws, they stay unread. */
    deliver: callback<(messages: Message[]) => unknown>(),
  },
  anObject,
);
export type InboxOptions = z.input<typeof inboxOptions>;

export const completionHookOptions = z.object(
  { cwd: optional(field.text), result: optional(field.text), wrap: callback<HookWrapper>() },
  anObject,
);
export type CompletionHookOptions = z.input<typeof completionHookOptions>;

/** The options that `openTaskList` and `as` have in common. */
export const handleOptions = z.object(
  { leaseMs, onWarning: callback<(message: string) => void>() },
  anObject,
);
