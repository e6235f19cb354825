import { createHash } from "node:crypto";
import type { Note, Task } from "@tasks/core";
import type { TaskState } from "./events.js";
import type { ActiveJob } from "./job.js";

type Mark = Pick<NonNullable<ActiveJob["seen"]>, "notes" | "description">;

/** What has been added to a task. `description` is absent if it is as it was. */
export interface News {
  notes: Note[];
  description?: string;
}

export function markSeen({ notes, description }: Task): Mark {
  return { notes: notes.length, description: hashText(description) };
}

export function findUnseen(task: Task, mark: Mark | undefined): News {
  if (!mark) return { notes: [] };
  const isRewritten = hashText(task.description) !== mark.description;
  return {
    notes: task.notes.slice(mark.notes),
    description: isRewritten ? task.description : undefined,
  };
}

/** The most pressing kind of thing that has been added to the task, other than by the worker and its executor. */
export function classifyUnseen(task: Task, job: ActiveJob): TaskState["unseen"] {
  const { notes, description } = findUnseen(task, job.seen);
  if (notes.some(({ kind }) => kind === "question" || kind === "answer")) return "question";
  // A person may use the same name as the worker, so the name alone does not say whose a note is.
  const isOwn = ({ author, fromWorker }: Note): boolean =>
    fromWorker === true && (author === task.owner || author === job.seen?.owner);
  const others = notes.filter(
    (note) => !isOwn(note) && note.kind !== "status" && note.kind !== "verdict",
  );
  if (others.some(({ fromWorker }) => !fromWorker)) return "from_person";
  return others.length > 0 || description !== undefined ? "from_agent" : undefined;
}

/** The result that the executor recorded itself, which says more than whatever it printed last. */
export function getRecordedResult(
  { result }: Task,
  { earlierResult, resultSoFar }: ActiveJob,
): string | undefined {
  return result && result !== resultSoFar && hashText(result) !== earlierResult
    ? result
    : undefined;
}

export function hashText(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}
