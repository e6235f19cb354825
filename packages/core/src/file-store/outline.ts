import type { TaskId } from "../model/ids.js";
import { type Entry, isInternal, isReadable, type Status, type StoredTask } from "../model/task.js";

/** What ordering, filtering and readiness need of an ordinary task. It holds none of its text. */
export type Outline = [
  status: Status,
  priority: number,
  blockedBy: TaskId[],
  rest?: Partial<Pick<StoredTask, "owner" | "labels" | "parent" | "subtasks" | "completedAt">>,
];

/** Undefined for a task of which the rules need more. */
export function outlineOf(task: Entry | undefined): Outline | undefined {
  if (!isReadable(task) || task.archived || task.hold || task.provisional || isInternal(task)) {
    return undefined;
  }
  const { status, priority, blockedBy, owner, labels, parent, subtasks, completedAt } = task;
  const isBare = (owner ?? parent) === undefined && labels.length + subtasks.length === 0;
  if (!isBare)
    return [status, priority, blockedBy, { owner, labels, parent, subtasks, completedAt }];
  return completedAt
    ? [status, priority, blockedBy, { completedAt }]
    : [status, priority, blockedBy];
}

const none: never[] = [];

/** A task that is known by its outline, and reads its file only when asked for more. */
export class OutlinedTask implements StoredTask {
  readonly id: TaskId;
  readonly status: Status;
  readonly priority: number;
  readonly blockedBy: TaskId[];
  readonly owner?: string;
  readonly labels: string[];
  readonly parent?: TaskId;
  readonly subtasks: TaskId[];
  readonly completedAt?: string;
  readonly knownPublic = true;
  readonly #load: (task: OutlinedTask) => StoredTask;
  #loaded?: StoredTask;

  constructor(id: TaskId, outline: Outline, load: (task: OutlinedTask) => StoredTask) {
    const rest = outline[3];
    this.id = id;
    this.status = outline[0];
    this.priority = outline[1];
    this.blockedBy = outline[2];
    this.owner = rest?.owner;
    this.labels = rest?.labels ?? none;
    this.parent = rest?.parent;
    this.subtasks = rest?.subtasks ?? none;
    this.completedAt = rest?.completedAt;
    this.#load = load;
  }

  get #whole(): StoredTask {
    this.#loaded ??= this.#load(this);
    return this.#loaded;
  }

  get subject(): string {
    return this.#whole.subject;
  }
  get description(): string {
    return this.#whole.description;
  }
  get activeForm(): string | undefined {
    return this.#whole.activeForm;
  }
  get blocks(): TaskId[] {
    return this.#whole.blocks;
  }
  get metadata(): StoredTask["metadata"] {
    return this.#whole.metadata;
  }
  get notes(): StoredTask["notes"] {
    return this.#whole.notes;
  }
  get result(): string | undefined {
    return this.#whole.result;
  }
  get attempts(): StoredTask["attempts"] {
    return this.#whole.attempts;
  }
  get job(): StoredTask["job"] {
    return this.#whole.job;
  }
  get gate(): string | undefined {
    return this.#whole.gate;
  }
  get claim(): StoredTask["claim"] {
    return this.#whole.claim;
  }
  get createdAt(): string | undefined {
    return this.#whole.createdAt;
  }
  get startedAt(): string | undefined {
    return this.#whole.startedAt;
  }
  get guard(): boolean | undefined {
    return this.#whole.guard;
  }
  get unknownFields(): StoredTask["unknownFields"] {
    return this.#whole.unknownFields;
  }
}
