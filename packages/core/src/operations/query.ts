import { compareIds, formatIds, type TaskId } from "../model/ids.js";
import type { CheckedQuery } from "../model/inputs.js";
import {
  type Entry,
  isInternal,
  isReadable,
  type Stage,
  type StoredTask,
  type Task,
  type TaskWithContext,
} from "../model/task.js";
import { type ClaimContext, isAbandoned } from "../rules/claims.js";
import { getStage, toTasks, toTaskWithContext } from "../rules/derived-state.js";
import { getAttention } from "../rules/holds.js";
import { findPlan } from "../rules/plans.js";
import { type Graph, referencesOf } from "../rules/readiness.js";
import type { Draft } from "./draft.js";

export interface TaskPage {
  tasks: Task[];
  /** How many match, on this page or not. */
  total: number;
  /** Tasks that cannot be read, and blockers that exist nowhere. */
  warnings: string[];
}

/** How many working tasks are at each stage. */
export type Counts = Record<Stage | "total", number>;

export async function getTask(
  draft: Draft,
  id: TaskId,
): Promise<{ task?: TaskWithContext; warnings: string[] }> {
  await draft.loadWithContext([id]);
  if (!draft.get(id)) return { warnings: [] };
  const task = draft.require(id);
  const neighbours = referencesOf(task).flatMap((other) => draft.get(other) ?? []);
  return {
    task: toTaskWithContext(task, draft, draft),
    warnings: collectWarnings(neighbours, [task], draft),
  };
}

export async function listTasks(draft: Draft, query: CheckedQuery): Promise<TaskPage> {
  if (query.archived) return listArchive(draft, query);
  const index = await draft.index();
  const { page, total } = select(query.ready ? index.ready() : index.listed(), query, index, draft);
  return {
    tasks: toTasks(page, index, draft),
    total,
    warnings: collectWarnings([...index.unreadable.values()], page, index),
  };
}

async function listArchive(draft: Draft, query: CheckedQuery): Promise<TaskPage> {
  const entries = query.ready ? [] : await draft.reader.archived();
  const archived = entries.filter(isReadable).filter((task) => !isInternal(task));
  if (query.stage || query.plan !== undefined)
    await draft.loadWithContext(archived.map(({ id }) => id));
  const { page, total } = select(
    archived.sort((a, b) => compareIds(a.id, b.id)),
    query,
    draft,
    draft,
  );
  await draft.loadWithContext(page.map(({ id }) => id));
  return {
    tasks: toTasks(page, draft, draft),
    total,
    warnings: collectWarnings(entries, page, draft),
  };
}

export async function countTasks(draft: Draft): Promise<{ counts: Counts; warnings: string[] }> {
  const index = await draft.index();
  return {
    counts: countStages(index.listed().map((task) => getStage(task, index, draft))),
    warnings: collectWarnings([...index.unreadable.values()], [], index),
  };
}

export function countStages(stages: Stage[]): Counts {
  const counts = {
    ready: 0,
    assigned: 0,
    blocked: 0,
    on_hold: 0,
    in_progress: 0,
    abandoned: 0,
    completed: 0,
  };
  for (const stage of stages) counts[stage]++;
  return { ...counts, total: stages.length };
}

function select(
  all: readonly StoredTask[],
  query: CheckedQuery,
  graph: Graph,
  context: ClaimContext,
): { page: StoredTask[]; total: number } {
  const {
    status,
    stage,
    attention,
    owner,
    label,
    parent,
    plan,
    isPlan,
    search,
    offset = 0,
    limit = Infinity,
  } = query;
  let tasks = all;
  if (status !== undefined) tasks = tasks.filter((task) => task.status === status);
  if (owner !== undefined) tasks = tasks.filter((task) => (task.owner ?? "") === owner);
  if (label !== undefined) tasks = tasks.filter((task) => task.labels.includes(label));
  if (parent !== undefined) tasks = tasks.filter((task) => task.parent === parent);
  if (plan !== undefined) tasks = tasks.filter((task) => (findPlan(task, graph) ?? "") === plan);
  if (isPlan !== undefined) tasks = tasks.filter((task) => (task.branch !== undefined) === isPlan);
  if (stage !== undefined) tasks = tasks.filter((task) => getStage(task, graph, context) === stage);
  if (attention) tasks = tasks.filter((task) => getAttention(task, isAbandoned(task, context)));
  if (search !== undefined) tasks = tasks.filter(createSearchMatcher(search));
  const total = tasks.length;
  if (query.unfinishedFirst && !query.ready) tasks = unfinishedFirst(tasks, offset + limit);
  return { page: tasks.slice(offset, offset + limit), total };
}

function unfinishedFirst(tasks: readonly StoredTask[], wanted: number): StoredTask[] {
  const ordered: StoredTask[] = [];
  for (const status of ["in_progress", "pending", "completed"]) {
    for (const task of tasks) {
      if (ordered.length >= wanted) return ordered;
      if (task.status === status) ordered.push(task);
    }
  }
  return ordered;
}

function createSearchMatcher(search: string): (task: StoredTask) => boolean {
  // Normalized, so that combining accents and full-width letters match their ordinary forms.
  const plain = (text: string): string => text.normalize("NFKC").toLowerCase();
  const words = plain(search).split(/\s+/);
  return ({ subject, description, result = "", notes }) => {
    const texts = [subject, description, result, ...notes.map(({ text }) => text)];
    const text = plain(texts.join("\n"));
    return words.every((word) => text.includes(word));
  };
}

export function collectWarnings(entries: Entry[], shown: StoredTask[], graph: Graph): string[] {
  const warnings = entries.flatMap((entry) => (isReadable(entry) ? [] : entry.unreadable));
  for (const task of shown) {
    const missing = task.blockedBy.filter((id) => !graph.get(id));
    if (missing.length === 0 || task.status === "completed") continue;
    warnings.push(`Task #${task.id} names a blocker that does not exist: ${formatIds(missing)}.`);
  }
  return warnings;
}
