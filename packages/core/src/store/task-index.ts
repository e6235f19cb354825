import { compareIds, type TaskId } from "../model/ids.js";
import {
  type Entry,
  isInternal,
  isReadable,
  type StoredTask,
  type UnreadableTask,
} from "../model/task.js";
import { isEqual } from "../model/values.js";
import {
  compareByPriority,
  type Graph,
  isOpen,
  isReady,
  referencesOf,
} from "../rules/readiness.js";
import { SortedTasks } from "./sorted-tasks.js";

/** Beyond this many changes at once, sorting again is cheaper than moving tasks one by one. */
const manyChanges = 2000;

/**
 * A working list in memory, which a store updates incrementally. Sort orders are built on first
 * use, so a one-shot command pays only for those that it needs.
 */
export class TaskIndex implements Graph {
  /** Unfinished working tasks that have an owner. */
  readonly owned: Map<TaskId, StoredTask> = new Map();
  readonly provisional: Map<TaskId, StoredTask> = new Map();
  readonly unreadable: Map<TaskId, UnreadableTask> = new Map();
  readonly blockedAncestors: Map<TaskId, Entry | undefined> = new Map();
  readonly plans: Map<TaskId, TaskId | undefined> = new Map();

  /** Undefined marks an id that is known to exist nowhere. */
  readonly #entries = new Map<TaskId, Entry | undefined>();
  #unchecked: StoredTask[] = [];
  #byId?: SortedTasks;
  #ready?: SortedTasks;
  #referrers?: Map<TaskId, Set<TaskId>>;

  /** How many ids it has been told about. */
  get size(): number {
    return this.#entries.size;
  }

  get(id: TaskId): Entry | undefined {
    return this.#entries.get(id);
  }

  /** Records what each id now is: a task, working or archived, or undefined for nothing. */
  update(changes: ReadonlyMap<TaskId, Entry | undefined>): void {
    if (changes.size > manyChanges) this.#byId = this.#ready = this.#referrers = undefined;
    this.blockedAncestors.clear();
    this.plans.clear();
    const affected = new Set<TaskId>();
    changes.forEach((entry, id) => {
      const old = this.#entries.get(id);
      this.#replace(id, old, entry);
      if (this.#ready) this.#collectAffected(id, old, entry, affected);
    });
    for (const id of affected) {
      const task = this.get(id);
      if (!isReadable(task) || !isUnassigned(task)) continue;
      this.#ready?.replace(task, isReady(task, this) ? task : undefined);
    }
  }

  /** Ids that tasks refer to and the index lacks. Pass them to `update` until none is left. */
  takeUnknownIds(): TaskId[] {
    const unknown = new Set<TaskId>();
    const check = (id: TaskId): unknown => this.#entries.has(id) || unknown.add(id);
    for (const task of this.#unchecked) {
      task.blockedBy.forEach(check);
      task.subtasks.forEach(check);
      if (task.parent !== undefined) check(task.parent);
    }
    this.#unchecked = [];
    return [...unknown];
  }

  /** Every working task, internal ones included, in no order. */
  working(): StoredTask[] {
    return [...this.#entries.values()].filter(isReadable).filter((task) => !task.archived);
  }

  /** The archived tasks that it has been told about. */
  archived(): StoredTask[] {
    return [...this.#entries.values()].filter(isReadable).filter((task) => task.archived);
  }

  /** The working tasks that lists show, by id. */
  listed(): readonly StoredTask[] {
    this.#byId ??= new SortedTasks(this.working().filter(listed), (a, b) => compareIds(a.id, b.id));
    return this.#byId.items;
  }

  /** The ready tasks, most urgent first. */
  ready(): readonly StoredTask[] {
    this.#ready ??= new SortedTasks(
      this.working().filter((task) => isReady(task, this)),
      compareByPriority,
    );
    return this.#ready.items;
  }

  /** The tasks that name this one as a blocker, a subtask or their parent. */
  getReferrers(id: TaskId): ReadonlySet<TaskId> {
    if (!this.#referrers) {
      this.#referrers = new Map();
      for (const entry of this.#entries.values()) this.#link(entry);
    }
    return this.#referrers.get(id) ?? new Set();
  }

  #replace(id: TaskId, old: Entry | undefined, entry: Entry | undefined): void {
    this.#entries.set(id, entry);
    this.#byId?.replace(listed(old), listed(entry));
    if (isReadable(old) && isUnassigned(old)) this.#ready?.replace(old, undefined);
    const isRelinked = !(isReadable(old) && isReadable(entry) && haveSameLinks(old, entry));
    if (old) {
      for (const group of [this.owned, this.provisional, this.unreadable]) group.delete(id);
      if (isRelinked) this.#unlink(old);
    }
    if (!entry) return;
    if (!isReadable(entry)) {
      this.unreadable.set(id, entry);
      return;
    }
    if (entry.provisional) this.provisional.set(id, entry);
    if (entry.owner !== undefined && isOpen(entry) && listed(entry)) this.owned.set(id, entry);
    if (!isRelinked) return;
    this.#link(entry);
    // An archived task matters only as a blocker or an ancestor, so its own blockers are not
    // loaded.
    if (!entry.archived || entry.subtasks.length > 0) this.#unchecked.push(entry);
  }

  #link(entry: Entry | undefined): void {
    if (!this.#referrers || !isReadable(entry)) return;
    for (const other of referencesOf(entry)) {
      this.#referrers.set(other, (this.#referrers.get(other) ?? new Set<TaskId>()).add(entry.id));
    }
  }

  #unlink(entry: Entry): void {
    if (!this.#referrers || !isReadable(entry)) return;
    for (const other of referencesOf(entry)) this.#referrers.get(other)?.delete(entry.id);
  }

  /** Gathers the tasks whose readiness a change can alter. */
  #collectAffected(
    id: TaskId,
    old: Entry | undefined,
    entry: Entry | undefined,
    affected: Set<TaskId>,
  ): void {
    affected.add(id);
    // Whatever blocks these tasks also blocks their descendants.
    const subtreeRoots = new Set([id]);
    if (isOpen(old) !== isOpen(entry) || !isReadable(old) || !isReadable(entry)) {
      for (const referrer of this.getReferrers(id)) {
        affected.add(referrer);
        const task = this.get(referrer);
        const isSubtask = isReadable(task) && task.parent === id;
        if (isSubtask || (isReadable(task) && task.blockedBy.includes(id)))
          subtreeRoots.add(referrer);
      }
    }
    for (const ancestor of subtreeRoots) {
      const task = this.get(ancestor);
      if (!isReadable(task)) continue;
      for (const subtask of task.subtasks) subtreeRoots.add(subtask);
      affected.add(ancestor);
    }
  }
}

/** Only such a task can be ready. */
function isUnassigned(task: StoredTask): boolean {
  return task.status === "pending" && task.owner === undefined;
}

function haveSameLinks(a: StoredTask, b: StoredTask): boolean {
  const isInSamePlace = a.parent === b.parent && a.archived === b.archived;
  return isInSamePlace && isEqual(a.blockedBy, b.blockedBy) && isEqual(a.subtasks, b.subtasks);
}

function listed(entry: Entry | undefined): StoredTask | undefined {
  return isReadable(entry) && !entry.archived && !isInternal(entry) ? entry : undefined;
}
