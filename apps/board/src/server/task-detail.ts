import {
  type HistoryPage,
  type Task,
  TaskError,
  type TaskList,
  type TaskWithContext,
  toTaskId,
} from "@tasks/core";
import { formatTestFiles, getWork } from "@tasks/worker";
import type { SearchResult, TaskDetail } from "../protocol.js";

const maxHistoryEntries = 200;
const maxArchivedLookups = 100;

export async function requireTask(list: TaskList, id: string): Promise<TaskWithContext> {
  const task = await list.get(id);
  if (!task) throw new TaskError("task_not_found", `There is no task #${id}.`);
  return task;
}

/** The archived task that a search such as `#12` or `12` names. */
export async function findArchivedTask(
  list: TaskList,
  search: string,
): Promise<SearchResult["archived"]> {
  const id = toTaskId(search.replace(/^#/, ""));
  const task = id === undefined ? undefined : await list.get(id).catch(() => undefined);
  return task?.archived ? { id: task.id, subject: task.subject } : undefined;
}

export async function readTaskDetail(list: TaskList, id: string): Promise<TaskDetail> {
  const task = await requireTask(list, id);
  const history = await list.history({ taskId: id, limit: maxHistoryEntries });
  return {
    task,
    history,
    ...readWork(task),
    archivedSubjects: await readArchivedSubjects(list, task),
    abandonment: task.stage === "abandoned" ? explainAbandonment(task, history) : undefined,
  };
}

function readWork(
  task: Task,
): Pick<
  TaskDetail,
  | "hasWork"
  | "unmergedBranch"
  | "withoutCheck"
  | "isUnchecked"
  | "testChange"
  | "attempts"
  | "otherRuns"
> {
  const work = getWork(task);
  const { attempts = [], unmergedBranch, isUnchecked, testChange } = work ?? {};
  const links = new Map(task.attempts?.map((link) => [link.run, link]));
  const attemptRuns = new Set(attempts.flatMap(({ runs }) => runs));
  return {
    hasWork: work && true,
    unmergedBranch,
    withoutCheck: (task.status === "completed" && work?.hasCheck === false) || undefined,
    isUnchecked,
    testChange: testChange && {
      files: formatTestFiles(testChange, Infinity),
      reason: testChange.reason,
    },
    attempts: attempts.map(({ number, failure, runs }) => ({
      number,
      failure,
      steps: runs.flatMap((run) => links.get(run) ?? []),
    })),
    otherRuns: [...links.values()].filter(({ run }) => !attemptRuns.has(run)),
  };
}

async function readArchivedSubjects(list: TaskList, task: Task): Promise<Record<string, string>> {
  const missing = new Set(task.blockedBy.concat(task.blocks, task.subtasks, task.parent ?? []));
  for (const { id } of list.live().getSnapshot().tasks) missing.delete(id);
  const subjects: Record<string, string> = {};
  for (const id of [...missing].slice(0, maxArchivedLookups)) {
    // An unreadable neighbour has its own warning, and must not hide this task.
    const linked = await list.get(id).catch(() => undefined);
    if (linked?.archived) subjects[id] = linked.subject;
  }
  return subjects;
}

function explainAbandonment(task: Task, { entries }: HistoryPage): TaskDetail["abandonment"] {
  const expiresAt = task.claim?.expiresAt;
  if (expiresAt && Date.parse(expiresAt) <= Date.now()) {
    return { cause: "lease_expired", at: expiresAt };
  }
  // Nothing records when a process dies, so the owner's last change is the best estimate.
  const lastChange = entries.findLast(({ agent }) => agent === task.owner);
  return { cause: "process_ended", at: lastChange?.at ?? task.startedAt };
}
