import {
  type ImportedTask,
  type ImportOptions,
  type ImportReport,
  type Task,
  TaskError,
  type TaskId,
  type TaskList,
} from "@tasks/core";
import { type GraphShape, measureGraph } from "../graph/measure-graph.js";
import { addToPlan, createPlanEntry, updateGoal, withoutPlans } from "./as-plan.js";
import { ImportError } from "./import-error.js";
import { type ImportInput, readInput } from "./input/read-input.js";
import { type Matching, matchTasks } from "./match-tasks.js";
import { linkSiblings } from "./ordering.js";
import type { BackupFile } from "./readers/backup.js";
import type { Source, SourceFormat, SourceTask } from "./source.js";
import {
  applyDifferences,
  createImportMetadata,
  describeDifferences,
  isUpdatable,
  type Refusals,
} from "./update/apply-differences.js";
import { findDifferences } from "./update/find-differences.js";
import { Warnings } from "./warnings.js";

/** Options for `importTasks`. */
export interface ImportTasksOptions extends ImportOptions {
  /**
   * Overrides the order that the format implies. With `sequential`, each task waits for the one
   * before it. With `parallel`, a task waits only for those that the file names.
   */
  order?: "sequential" | "parallel";
  /** Applies the file's changes to tasks of an earlier import that nobody has started. */
  update?: boolean;
  /** Puts the tasks in a new plan, with a branch of its own. A Markdown file's text is its goal. */
  plan?: boolean;
}

/** What an import did. `warnings` says what it skipped, guessed or dropped. */
export interface ImportResult extends ImportReport {
  format: SourceFormat | "backup";
  /** What the file was read as, such as "a spec-kit plan". */
  formatName: string;
  updated: number;
  /** The shape of the graph in the file. */
  shape: GraphShape;
  /**
   * New tasks that the file marks as in progress, and that have no subtasks. Empty in a dry run.
   */
  started: TaskId[];
  /** The plan that the file's tasks are in. Absent in a dry run. */
  plan?: { id: TaskId; branch: string };
}

/** Adds a plan, another tool's backlog or a backup to a list. It adds every task or none, unless a backup over the size limit is interrupted. */
export async function importTasks(
  list: TaskList,
  input: ImportInput,
  options: ImportTasksOptions = {},
): Promise<ImportResult> {
  const cleanUps: (() => void)[] = [];
  try {
    const source = await readInput(input, cleanUps);
    return source.format === "backup"
      ? await restoreBackup(list, source, options)
      : await importSource(list, source, input, options);
  } finally {
    for (const cleanUp of cleanUps) cleanUp();
  }
}

async function restoreBackup(
  list: TaskList,
  file: BackupFile,
  { order, update, plan, ...options }: ImportTasksOptions,
): Promise<ImportResult> {
  if (order || update || plan) {
    const cause =
      "a backup is restored as it is, so it cannot be reordered, made a plan or used as an update";
    throw new ImportError(file.locate("header", 0), cause);
  }
  const report = await file
    .restore(list, options)
    .catch((error) => throwWithLocation(error, file.locate));
  const warnings = new Warnings();
  warnings.addAll(report.warnings);
  return {
    format: "backup",
    formatName: "a backup",
    ...report,
    updated: 0,
    warnings: warnings.toArray(),
    shape: measureGraph(file.graph),
    started: [],
  };
}

async function importSource(
  list: TaskList,
  source: Source,
  input: ImportInput,
  { order, update = false, plan: asPlan = false, ...options }: ImportTasksOptions,
): Promise<ImportResult> {
  const before = await readAllTasks(list);
  const matching = matchTasks(source, before);
  for (const [task, { status }] of matching.matches) task.listStatus = status;
  moveEdgesToBlockedTasks(source.tasks);
  if (order === "sequential") linkSiblings(source.tasks);
  else if (order !== "parallel") source.addImpliedEdges?.();

  const differences = findDifferences(source, matching);
  const planEntry = createPlanEntry(source, input, matching, asPlan);
  const report = await list
    .import(
      addToPlan(
        source.tasks.map((task) => toImportedTask(task, source, matching)),
        planEntry,
      ),
      options,
    )
    .catch((error) =>
      throwWithLocation(
        error,
        (_, index) => source.tasks[index - (planEntry ? 1 : 0)]?.locate() ?? "input",
      ),
    );

  let started: TaskId[] = [];
  let refusals: Refusals = new Map();
  if (!options.dryRun && (update || source.tasks.some(({ status }) => status === "in_progress"))) {
    // New tasks go in first, so that a live worker never sees a task without its new blockers.
    const current = matchTasks(source, await readAllTasks(list));
    const oldIds = new Set(before.map(({ id }) => id));
    const created = [...current.matches.values()].filter(({ id }) => !oldIds.has(id));
    started = created.flatMap(({ id, status, subtasks }) =>
      status === "in_progress" && subtasks.length === 0 ? id : [],
    );
    if (update) {
      const createdIds = new Set(created.map(({ id }) => id));
      refusals = await applyDifferences(
        list,
        source,
        current,
        findDifferences(source, current, createdIds),
      );
    }
  }

  const updated = differences.filter(
    (each) => update && each.fields.length > 0 && isUpdatable(each) && !refusals.has(each.task.id),
  );
  const { warnings, format, formatName } = source;
  warnings.addAll([...refusals].map(([id, reason]) => `Did not complete #${id}. ${reason}`));
  warnings.addAll([...matching.warnings, ...report.warnings]);
  const isPlanNew = planEntry !== undefined && planEntry.sameAs === undefined && report.created > 0;
  const isPlanSkipped = planEntry !== undefined && !isPlanNew;
  const plan = planEntry && !options.dryRun ? await findPlan(list, planEntry) : undefined;
  if (plan && update) await updateGoal(list, plan.id, source);
  return {
    format,
    formatName,
    ...(plan && { plan }),
    created: report.created - Number(isPlanNew),
    updated: updated.length,
    skipped:
      report.skipped -
      Number(isPlanSkipped) +
      source.skipped -
      updated.filter(({ incoming }) => incoming).length,
    warnings: [...warnings.toArray(), ...describeDifferences(differences, update)],
    shape: measureGraph(source.tasks),
    started,
  };
}

async function readAllTasks(list: TaskList): Promise<Task[]> {
  const pages = [await list.list(), await list.list({ archived: true })];
  return withoutPlans(pages.flatMap((page) => page.tasks));
}

async function findPlan(
  list: TaskList,
  { sameAs, importId }: ImportedTask,
): Promise<ImportResult["plan"]> {
  const { tasks } = await list.list({ isPlan: true });
  const plan = tasks.find(({ id, metadata }) =>
    sameAs ? id === sameAs : metadata?.importId === importId,
  );
  return plan && { id: plan.id, branch: plan.branch ?? "" };
}

/** Turns `blocks` into `blockedBy`. A reference to a missing task stays, for the list to report. */
function moveEdgesToBlockedTasks(tasks: SourceTask[]): void {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  for (const task of tasks) {
    for (const id of task.blocks ?? []) byId.get(id)?.blockedBy.push(task.id);
    task.blocks = task.blocks?.filter((id) => !byId.has(id));
  }
}

function toImportedTask(task: SourceTask, source: Source, matching: Matching): ImportedTask {
  const { id, locate, otherFields, metadata, isOptional, listStatus, ...content } = task;
  const existing = matching.matches.get(task);
  // Inserting a task into an ordered plan must not block work that is already under way.
  const isUnderWay = source.addImpliedEdges && listStatus && listStatus !== "pending";
  return {
    ...content,
    blockedBy: isUnderWay ? [] : [...new Set(task.blockedBy)],
    key: id,
    importId: matching.createImportId(task),
    sameAs: existing?.id,
    metadata: { ...metadata, ...createImportMetadata(task, source) },
  };
}

/** The list identifies an invalid task by its index. Give the line instead. */
function throwWithLocation(error: unknown, locate: BackupFile["locate"]): never {
  if (!(error instanceof TaskError)) throw error;
  const { collection, index, reason } = error.details;
  if (!collection || index === undefined || !reason) throw error;
  throw new ImportError(locate(collection, index), reason, error.code);
}
