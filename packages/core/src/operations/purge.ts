import { isPlainObject } from "../model/fields.js";
import type { HistoryEntry } from "../model/history.js";
import { type TaskId, toTaskId } from "../model/ids.js";
import type { Message } from "../model/message.js";
import type { StoredTask } from "../model/task.js";
import { isEqual } from "../model/values.js";
import { createRedactor, placeholder, type Redact } from "../rules/quotes.js";
import type { Draft } from "./draft.js";
import type { Session } from "./session.js";

/** What a purge needs that cannot be read during a change. */
export interface Traces {
  /** Each purged task's history. It has its earlier text, and all of it if the task is deleted. */
  histories: Map<TaskId, HistoryEntry[]>;
  /** The history of their related tasks. */
  entries: HistoryEntry[];
  /** The unread messages of those who have owned or changed a related task. */
  messages: Message[];
}

export async function readTraces(session: Session, ids: TaskId[]): Promise<Traces> {
  const { store } = session;
  const traces: Traces = { histories: new Map(), entries: [], messages: [] };
  const related = new Set<TaskId>();
  const agents = new Set<unknown>();
  for (const id of ids) {
    const { entries } = await store.history({ taskId: id });
    traces.histories.set(id, entries);
    await session.read(async (draft) => {
      const found = await findRelated(draft, id, entries);
      for (const each of found.related) related.add(each);
      for (const { owner } of draft.readable(found.related)) agents.add(owner);
    });
  }
  if (related.size === 0) return traces;
  await store.scanHistory((entry) => {
    if (!related.has(entry.taskId)) return;
    traces.entries.push(entry);
    agents.add(entry.agent).add(entry.changes?.owner?.from).add(entry.task?.owner);
  });
  for (const agent of agents)
    if (typeof agent === "string") traces.messages.push(...(await store.readMessages(agent)));
  return traces;
}

/** Redacts quotes of tasks from their ancestors, dependents and subtasks. */
export async function purgeQuotes(draft: Draft, traces: Traces): Promise<void> {
  const messages = traces.messages.map((message) => ({ ...message }));
  for (const [id, history] of traces.histories) {
    const { redact, ancestors, related } = await findRelated(draft, id, history);
    const redactProse = (text: string): string => redact(text, "prose");
    // A parent's result is made from those of its subtasks, so its history always goes.
    const quoting = new Set(ancestors);
    for (const task of draft.readable(related))
      if (redactTask(draft, task, redact)) quoting.add(task.id);
    for (const { taskId, note, changes, task } of traces.entries) {
      const texts = [note, changes?.result, changes?.hold, task];
      if (related.has(taskId) && !isEqual(mapStrings(texts, redactProse), texts))
        quoting.add(taskId);
    }
    for (const each of quoting) draft.resultPurges.push(each);
    for (const message of messages)
      if (message.text && related.has(message.taskId)) message.text = redactProse(message.text);
  }
  // Each replaces the unread one that it was made from.
  draft.messages.push(...messages.filter(({ text }, at) => text !== traces.messages[at]?.text));
}

/** Loads the tasks that may quote this one. */
async function findRelated(
  draft: Draft,
  id: TaskId,
  history: HistoryEntry[],
): Promise<{ redact: Redact; ancestors: Set<TaskId>; related: Set<TaskId> }> {
  await draft.load([id]);
  const versions = draft.readable([id]).concat(history.flatMap(({ task }) => task ?? []));
  const getValues = (name: keyof StoredTask): string[] =>
    [...versions.map((task) => task[name]), ...history.map(({ changes }) => changes?.[name]?.from)]
      .flat()
      .filter((value) => typeof value === "string");
  const redact = createRedactor(id, [
    ...(["subject", "description", "result"] as const).flatMap(getValues),
    ...versions.flatMap(({ notes }) => notes.map(({ text }) => text)),
  ]);

  const ancestors = new Set(getValues("parent").flatMap((parent) => toTaskId(parent) ?? []));
  for (const ancestor of ancestors) {
    await draft.load([ancestor]);
    for (const { parent } of draft.readable([ancestor])) if (parent) ancestors.add(parent);
  }
  const related = new Set([...ancestors, ...getValues("blocks"), ...getValues("subtasks")]);
  await draft.load(related);
  return { redact, ancestors, related };
}

/** Returns whether the task had a quote. */
function redactTask(draft: Draft, task: StoredTask, redact: Redact): boolean {
  const { result, notes, hold, verdict, job } = task;
  const purged = {
    result: (result && redact(result, "prose")) || undefined,
    notes: notes.map((note) => ({ ...note, text: redact(note.text, "prose") })),
    // An empty hold would hand the task out.
    hold: hold && (redact(hold, "prose") || placeholder),
    verdict: mapStrings(verdict, (text) => redact(text, "data")),
    job: mapStrings(job, (text) => redact(text, "data")),
  };
  if (isEqual(purged, { result, notes, hold, verdict, job })) return false;
  Object.assign(draft.edit(task.id), purged);
  draft.record("updated", task, { changes: { result: {} } });
  return true;
}

function mapStrings<Value>(value: Value, map: (text: string) => string): Value {
  if (typeof value === "string") return map(value) as Value;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, map)) as Value;
  if (!isPlainObject(value)) return value;
  const entries = Object.entries(value).map(([name, item]) => [name, mapStrings(item, map)]);
  return Object.fromEntries(entries);
}
