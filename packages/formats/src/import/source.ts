import type { Status } from "@tasks/core";
import { createUniqueNamer } from "../text.js";
import { Warnings } from "./warnings.js";

/** The formats of plans and of other tools. Stored import ids contain these names. */
export type SourceFormat =
  "markdown" | "plan" | "beads" | "task-master" | "backlog" | "ralph" | "github" | "csv";

/** A task as a reader returns it. `id` and the edges use the source's own ids. */
export interface SourceTask {
  id: string;
  subject: string;
  status: Status;
  description?: string;
  activeForm?: string;
  hold?: string;
  result?: string;
  owner?: string;
  priority?: number;
  labels?: string[];
  notes?: SourceNote[];
  blockedBy: string[];
  blocks?: string[];
  parent?: string;
  createdAt?: string;
  startedAt?: string;
  completedAt?: string;
  metadata?: Record<string, unknown>;
  /** The source's fields that a task has no equivalent for. */
  otherFields?: Record<string, unknown>;
  /** An optional task is left out when tasks are put in order, so that it blocks nothing. */
  isOptional?: boolean;
  /** Its status in the list, whatever the file says, if an earlier import added it. */
  listStatus?: Status;
  /** Returns the file and line. This can be slow, so call it only for an error or warning. */
  locate(): string;
}

export interface SourceNote {
  text: string;
  author?: string;
  at?: string;
}

/** The tasks that a reader has found, and what it skipped, guessed or dropped. */
export class Source {
  readonly tasks: SourceTask[] = [];
  readonly warnings = new Warnings();
  skipped = 0;
  /** The path of a Markdown file in its project. */
  file?: string;
  /** The whole of a Markdown file, which is the goal if it is imported as a plan. */
  text?: string;
  /** False when the tasks have no ids of their own, so that ids are derived from their text. */
  hasIds = true;
  /** True if it starts like a Markdown export, and so may describe the list it is imported into. */
  isExport = false;
  /** Adds the edges that the format implies but the file does not state. */
  addImpliedEdges?: () => void;
  readonly #makeUnique = createUniqueNamer();

  /** `formatName` completes the sentence "Imported 3 tasks from …". */
  constructor(
    readonly format: SourceFormat,
    readonly formatName: string,
  ) {}

  warn(message: string): void {
    this.warnings.add(message);
  }

  skip(what: string): void {
    this.skipped++;
    this.warn(`Skipped ${what}.`);
  }

  /**
   * Returns a task's id, with a suffix if it is already used, so that no task is lost. A task with
   * no id of its own goes by its subject.
   */
  reserveId(id: string | undefined, subject = ""): string {
    const unique = this.#makeUnique(id ?? subject);
    if (id === undefined) this.hasIds = false;
    else if (unique !== id) {
      this.warn(`Duplicate id ${id}: kept as ${unique}. References to ${id} mean the first.`);
    }
    return unique;
  }
}

/** Appends to a description each titled section that has text. */
export function appendSections(
  description: string | undefined,
  sections: Record<string, string | undefined>,
): string {
  const titled = Object.entries(sections).map(([title, text]) => text && `## ${title}\n\n${text}`);
  return [description, ...titled].filter(Boolean).join("\n\n");
}

/** Holds the pending subtasks of completed tasks, since it is unclear whether they are wanted. */
export function holdLeftoverSubtasks(source: Source): void {
  const statuses = new Map(source.tasks.map(({ id, status }) => [id, status]));
  for (const task of source.tasks) {
    if (task.status !== "pending" || task.hold) continue;
    if (statuses.get(task.parent ?? "") !== "completed") continue;
    task.hold = "Its parent was already completed when it was imported";
    source.warn(`"${task.subject}" is on hold, because its parent is completed.`);
  }
}
