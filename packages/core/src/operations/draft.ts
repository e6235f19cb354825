import { mayBeRunningHere } from "@tasks/process";
import { TaskError } from "../errors.js";
import type { HistoryAction, HistoryEntry } from "../model/history.js";
import { sortedIds, type TaskId } from "../model/ids.js";
import type { Message } from "../model/message.js";
import { type Entry, isReadable, type StoredTask } from "../model/task.js";
import { findChangedFields } from "../model/values.js";
import type { Caller, ClaimContext } from "../rules/claims.js";
import { getRunLabels } from "../rules/content.js";
import { type Graph, referencesOf } from "../rules/readiness.js";
import { type Outcome, type Transition, transition } from "../rules/transitions.js";
import type { Commit, StoreReader } from "../store/contract.js";
import type { TaskIndex } from "../store/task-index.js";
import { toIsoTime } from "../time.js";

/** Thrown on reading tasks whose creator died during a hook. The session then rolls them back. */
export class UnfinishedCreation extends Error {
  readonly ids: TaskId[];

  constructor({ first, last }: { first: TaskId; last: TaskId }) {
    super("A creation was left unfinished.");
    const length = Number(last) - Number(first) + 1;
    this.ids = Array.from({ length }, (_, offset) => String(Number(first) + offset));
  }
}

/** One operation's working copy of the list: the tasks it has read, and its uncommitted changes. */
export class Draft implements Graph, ClaimContext {
  readonly reader: StoreReader;
  readonly caller: Caller;
  /** The tasks as they were read. */
  readonly before: Graph;
  readonly messages: Message[] = [];
  readonly history: HistoryEntry[] = [];
  readonly resultPurges: TaskId[] = [];
  readonly isRunningHere: ClaimContext["isRunningHere"] = mayBeRunningHere;
  highestId?: number;

  readonly #read = new Map<TaskId, Entry | undefined>();
  readonly #edited = new Map<TaskId, StoredTask>();
  readonly #deleted = new Map<TaskId, { purge: boolean }>();
  readonly #ignoresUnfinished: boolean;

  constructor(reader: StoreReader, caller: Caller, ignoresUnfinished: boolean) {
    this.reader = reader;
    this.caller = caller;
    this.before = this.#read;
    this.#ignoresUnfinished = ignoresUnfinished;
  }

  get now(): number {
    return this.reader.now;
  }

  isGone(holder: string): boolean {
    return this.reader.isGone(holder);
  }

  get(id: TaskId): Entry | undefined {
    return this.#deleted.has(id) ? undefined : (this.#edited.get(id) ?? this.#read.get(id));
  }

  async load(ids: Iterable<TaskId>): Promise<void> {
    const wanted = new Set<TaskId>();
    for (const id of ids) if (!this.#read.has(id) && !this.#edited.has(id)) wanted.add(id);
    if (wanted.size === 0) return;
    const found = await this.reader.get([...wanted]);
    for (const id of wanted) this.#read.set(id, undefined);
    for (const entry of found) {
      this.#assertFinished(entry);
      this.#read.set(entry.id, entry);
    }
  }

  /** Loads tasks along with the blockers, subtasks and ancestors that decide their readiness. */
  async loadWithContext(ids: Iterable<TaskId>): Promise<void> {
    const seen = new Set(ids);
    await this.load(seen);
    let tasks = this.readable(seen);
    await this.load(tasks.flatMap(referencesOf));
    while (tasks.length > 0) {
      const parents = tasks.flatMap(({ parent }) => parent ?? []);
      tasks = this.readable(parents.filter((id) => !seen.has(id) && seen.add(id)));
      await this.load(tasks.flatMap((task) => task.blockedBy.concat(task.parent ?? [])));
    }
  }

  /** Loads the ancestors of loaded tasks, and none of their other subtasks. */
  async loadAncestors(ids: Iterable<TaskId>): Promise<void> {
    const seen = new Set<TaskId>();
    for (let level = [...ids]; level.length > 0; await this.load(level)) {
      const parents = this.readable(level).flatMap(({ parent }) => parent ?? []);
      level = parents.filter((id) => !seen.has(id) && seen.add(id));
    }
  }

  async index(): Promise<TaskIndex> {
    const index = await this.reader.index();
    for (const task of index.provisional.values()) this.#assertFinished(task);
    return index;
  }

  readable(ids: Iterable<TaskId>): StoredTask[] {
    const tasks: StoredTask[] = [];
    for (const id of ids) {
      const entry = this.get(id);
      if (isReadable(entry)) tasks.push(entry);
    }
    return tasks;
  }

  /** A loaded task, working or archived. */
  require(id: TaskId): StoredTask {
    const entry = this.get(id);
    if (isReadable(entry)) return entry;
    if (entry) throw new TaskError("task_unreadable", entry.unreadable);
    throw new TaskError("task_not_found", `Task #${id} not found.`, { details: { taskId: id } });
  }

  /** Like `require`, for an id that came from the caller. It refuses the hidden guard task. */
  requireNamed(id: TaskId): StoredTask {
    const task = this.require(id);
    if (!task.guard) return task;
    const role = "it is the hidden guard that keeps Claude Code from wiping this list";
    throw new TaskError("task_not_found", `Task #${id} is not one of your tasks: ${role}.`);
  }

  requireWorking(id: TaskId): StoredTask {
    const task = this.requireNamed(id);
    if (!task.archived) return task;
    throw new TaskError(
      "task_archived",
      `Task #${id} is archived. Restore it first: tasks restore ${id}`,
    );
  }

  /** A copy of the task that may be changed in place, and that the commit will write. */
  edit(id: TaskId): StoredTask {
    let task = this.#edited.get(id);
    if (!task) {
      task = copyTask(this.require(id));
      this.#edited.set(id, task);
    }
    return task;
  }

  /** Every change of a task's status or owner passes through here. */
  transition(id: TaskId, request: Omit<Transition, "caller">): Outcome {
    const task = this.edit(id);
    const outcome = transition(task, { ...request, caller: this.caller }, this, this);
    Object.assign(task, outcome.progress);
    return outcome;
  }

  add(task: StoredTask): void {
    this.#edited.set(task.id, task);
  }

  delete(id: TaskId, purge: boolean): void {
    this.#edited.delete(id);
    this.#deleted.set(id, { purge });
  }

  record(
    action: HistoryAction,
    { id: taskId, subject }: { id: TaskId; subject?: string },
    details?: Partial<HistoryEntry>,
  ): void {
    this.history.push({
      taskId,
      at: toIsoTime(this.now),
      agent: this.caller.agent,
      action,
      subject,
      ...details,
    });
  }

  /** Adds a message for the task's owner, unless the owner is the caller. */
  notifyOwner(
    type: Message["type"],
    { id: taskId, owner: to, subject, description }: StoredTask,
    text?: string,
  ): void {
    const from = this.caller.agent;
    if (to === undefined || to === from) return;
    const message = { type, to, from, at: toIsoTime(this.now), taskId, subject, description };
    this.messages.push(text === undefined ? message : { ...message, text });
  }

  /** Sorts the id lists that edits have appended to, and removes duplicates. */
  sortIdLists(): void {
    for (const task of this.#edited.values()) {
      for (const field of ["blocks", "blockedBy", "subtasks"] as const) {
        if (task[field].length > 1) task[field] = sortedIds(task[field]);
      }
    }
  }

  toCommit(): Commit | undefined {
    const { history, messages, resultPurges, highestId } = this;
    for (const task of this.#edited.values()) {
      if (!task.runLabels && !this.caller.insideRun) continue;
      const before = this.#read.get(task.id);
      task.runLabels = getRunLabels(
        task,
        isReadable(before) ? before.labels : [],
        this.caller.insideRun,
      );
    }
    const writes = [...this.#edited.values()].filter(
      (task) => !isSame(task, this.#read.get(task.id)),
    );
    const deletions = [...this.#deleted.keys()];
    if (writes.length + deletions.length + history.length + messages.length === 0 && !highestId)
      return undefined;
    const purges = deletions.filter((id) => this.#deleted.get(id)?.purge);
    return { writes, deletions, purges, resultPurges, history, messages, highestId };
  }

  #assertFinished(entry: Entry): void {
    if (this.#ignoresUnfinished || !isReadable(entry) || !entry.provisional) return;
    if (this.isGone(entry.provisional.holder)) throw new UnfinishedCreation(entry.provisional);
  }
}

/** A copy that later edits of the draft do not reach. */
export function copyTask(task: StoredTask): StoredTask {
  const { blocks, blockedBy, subtasks } = task;
  return { ...task, blocks: [...blocks], blockedBy: [...blockedBy], subtasks: [...subtasks] };
}

function isSame(task: StoredTask, before: Entry | undefined): boolean {
  if (!isReadable(before) || before.status !== task.status) return false;
  return findChangedFields(before, task).length === 0;
}
