/** The formats of other tools and of plans. */
export type SourceFormat = "markdown" | "plan" | "beads" | "task-master" | "backlog";

/** A task as any format gives it. `id`, `blockedBy` and `parent` are the source's own ids. */
export interface SourceTask {
  id: string;
  subject: string;
  status: "pending" | "in_progress" | "completed";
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
  /** The source's fields that a task has no place for. */
  otherFields?: Record<string, unknown>;
  /** The file and line. Finding them can be slow, so only errors ask. */
  locate(): string;
}

export interface SourceNote {
  text: string;
  author?: string;
  at?: string;
}

/** What a reader has found so far, and what it has skipped, guessed or dropped. */
export class Source {
  readonly tasks: SourceTask[] = [];
  readonly warnings: string[] = [];
  skipped = 0;
  /** False when the tasks have no ids of their own, so that theirs are made from their text. */
  hasIds = true;
  /** Whether it opens as a Markdown export does, and so may be of the list that it goes into. */
  isExport = false;
  readonly #uses = new Map<string, number>();

  constructor(readonly format: SourceFormat) {}

  warn(message: string): void {
    this.warnings.push(message);
  }

  skip(what: string): void {
    this.skipped++;
    this.warn(`Skipped ${what}.`);
  }

  /** The id itself the first time, and then `id~2`, `id~3`: tasks that share an id are all kept. */
  uniqueId(id: string, { isExpected = false } = {}): string {
    const uses = (this.#uses.get(id) ?? 0) + 1;
    this.#uses.set(id, uses);
    if (uses === 1) return id;
    const unique = this.uniqueId(`${id}~${uses}`, { isExpected: true });
    if (!isExpected) {
      this.warn(`Duplicate id ${id}: kept as ${unique}. References to ${id} mean the first.`);
    }
    return unique;
  }
}

/** A description followed by those of its titled sections that have text. */
export function appendSections(
  description: string | undefined,
  sections: Record<string, string | undefined>,
): string {
  const titled = Object.entries(sections).map(([title, text]) => text && `## ${title}\n\n${text}`);
  return [description, ...titled].filter(Boolean).join("\n\n");
}
