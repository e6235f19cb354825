import { type Backup, type BackupWriter, toBackupTask } from "../model/backup.js";
import type { HistoryEntry } from "../model/history.js";
import type { TaskId } from "../model/ids.js";
import type { ImportedTask } from "../model/inputs.js";
import { assertListFits } from "../model/limits.js";
import { isReadable, type StoredTask } from "../model/task.js";
import type { Draft } from "./draft.js";
import { type ImportReport, importTasks, indexByImportId, readAllTasks } from "./import.js";
import type { Session } from "./session.js";

export async function dumpList(session: Session): Promise<Backup> {
  const tasks: StoredTask[] = [];
  const history: HistoryEntry[] = [];
  const { highestId } = await writeBackup(session, {
    reset: () => tasks.splice(0),
    addTask: (task) => tasks.push(task),
    addHistory: (entry) => history.push(entry),
  });
  return { highestId, tasks, history };
}

export async function writeBackup(
  session: Session,
  writer: BackupWriter,
): Promise<{ highestId: number }> {
  const { highestId, guards } = await session.readAndWarn(async ({ reader }) => {
    const found = { guards: new Set<TaskId>(), warnings: [] as string[] };
    writer.reset();
    await reader.scan((entry) => {
      if (!isReadable(entry)) found.warnings.push(entry.unreadable);
      else if (entry.guard) found.guards.add(entry.id);
      else if (!entry.provisional) writer.addTask(toBackupTask(entry));
    });
    return { ...found, ...(await reader.extent()) };
  });
  await session.store.scanHistory((entry) => {
    if (!guards.has(entry.taskId)) writer.addHistory(entry);
  });
  return { highestId };
}

/**
 * Restores a backup with its own ids if none of them has been used, and otherwise with new ids. A
 * task that is already in the list is skipped; `recordSkipped` keeps the backup's version of it in
 * the history.
 */
export async function loadBackup(
  draft: Draft,
  backup: Backup,
  { recordSkipped = false } = {},
): Promise<ImportReport> {
  const { highestId, size } = await draft.reader.extent();
  const ids = new Set(backup.tasks.map(({ id }) => id));
  const isUnused = (id: TaskId): boolean => Number(id) > highestId;
  const isExact = ids.size === backup.tasks.length && [...ids].every(isUnused);
  if (!isExact) return merge(draft, backup, recordSkipped);

  assertListFits(size + backup.tasks.filter(({ archived }) => !archived).length);
  for (const task of backup.tasks) addBackupTask(draft, task);
  for (const entry of backup.history) if (isUnused(entry.taskId)) draft.history.push(entry);
  if (backup.highestId > highestId) draft.highestId = backup.highestId;
  return { created: backup.tasks.length, skipped: 0, warnings: [] };
}

export function addBackupTask(draft: Draft, task: StoredTask): void {
  draft.add({ ...task, completedAt: task.status === "completed" ? task.completedAt : undefined });
}

async function merge(
  draft: Draft,
  { tasks, history }: Backup,
  recordSkipped: boolean,
): Promise<ImportReport> {
  const getImportKey = (task: StoredTask): string =>
    String(task.metadata?.importId ?? `tasks:${task.id}:${task.createdAt ?? task.subject}`);
  const existing = await readAllTasks(draft);
  const known = indexByImportId(existing);
  for (const task of existing) known.set(getImportKey(task), task.id);

  const items = tasks.map((task): ImportedTask => {
    const {
      id,
      blocks,
      subtasks,
      attempts,
      unknownFields,
      holdKind,
      askedBy,
      verdict,
      job,
      runLabels,
      branch,
      repository,
      ...content
    } = task;
    return { ...content, key: id, importId: getImportKey(task) };
  });
  const report = await importTasks(draft, items, known);
  const addedIds = indexByImportId(draft.readable(draft.history.map(({ taskId }) => taskId)));
  const newIds = new Map<TaskId, TaskId>();
  for (const task of tasks) {
    const identity = getImportKey(task);
    const knownId = known.get(identity);
    if (knownId !== undefined) {
      if (recordSkipped) draft.record("imported", { ...task, id: knownId }, { task });
      continue;
    }
    const id = addedIds.get(identity) as TaskId;
    known.set(identity, id);
    newIds.set(task.id, id);
    const { attempts, unknownFields, holdKind, askedBy, job, verdict, runLabels } = task;
    Object.assign(draft.edit(id), {
      attempts,
      unknownFields,
      holdKind,
      askedBy,
      job,
      verdict,
      runLabels,
      branch: task.branch,
      repository: task.repository,
    });
  }
  if (report.created === 0) return report;

  const imports = draft.history.splice(0);
  for (const entry of history) {
    const taskId = newIds.get(entry.taskId);
    if (taskId !== undefined) draft.history.push({ ...entry, taskId });
  }
  for (const entry of imports) draft.history.push(entry);
  report.warnings.push(
    "This list has already given out some of the ids, so the tasks have new ones.",
  );
  return report;
}
