import { createHash } from "node:crypto";
import type { Note, Task } from "@tasks/core";
import type { Job } from "./job.js";

/** What a prompt built from this task tells the agent. */
export function markSeen({ notes, description, owner }: Task): Job["seen"] {
  return { notes: notes.length, description: hashText(description), owner };
}

/** The notes and the description that the agent has not been given. */
export function findUpdates(task: Task, { seen }: Job): { notes: Note[]; description?: string } {
  if (!seen) return { notes: [] };
  const isRewritten = hashText(task.description) !== seen.description;
  return {
    notes: task.notes.slice(seen.notes),
    description: isRewritten ? task.description : undefined,
  };
}

/** Whether someone other than the worker and its agent has added to the task. */
export function hasUnseenUpdates(task: Task, job: Job): boolean {
  const { notes, description } = findUpdates(task, job);
  // A person may go by the worker's name, and the note of an approval asks for no more work.
  const isOwn = ({ author, fromWorker }: Note): boolean =>
    fromWorker === true && (author === task.owner || author === job.seen?.owner);
  const isNews = (note: Note): boolean =>
    !isOwn(note) && !(job.verdict && note.text === "Approved.");
  return description !== undefined || notes.some(isNews);
}

/** The result that the executor recorded itself, which says more than whatever it printed last. */
export function getRecordedResult({ result }: Task, { earlierResult }: Job): string | undefined {
  return result && hashText(result) !== earlierResult ? result : undefined;
}

export function hashText(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}
