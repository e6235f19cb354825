import type { SourceTask } from "./source.js";

export type SourceStatus = "pending" | "in_progress" | "completed" | "held" | "cancelled";

export type TaskState = Pick<SourceTask, "status" | "hold" | "result">;

/** The start of the hold for a status that has no equivalent. */
export const importedStatusHold = "Imported with the status";

const statusWords: Record<SourceStatus, string> = {
  pending:
    "pending open todo new ready backlog notstarted planned next reopened selectedfordevelopment",
  in_progress: "inprogress hooked doing started active wip review inreview testing",
  completed: "completed complete done closed finished resolved",
  held: "blocked deferred pinned onhold hold paused waiting postponed icebox draft",
  cancelled: "cancelled canceled wontdo wontfix rejected abandoned obsolete skipped duplicate",
};

const priorityWords = [
  "0 p0 critical urgent highest blocker",
  "1 p1 high",
  "2 p2 medium normal major",
  "3 p3 low minor",
  "4 p4 lowest backlog trivial",
];

/** Removes letter case, spaces and punctuation: `In Progress` becomes `inprogress`. */
export function toKeyword(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
}

function includesKeyword(words: string, text: string): boolean {
  return ` ${words} `.includes(` ${toKeyword(text)} `);
}

export function parseStatus(status: string): SourceStatus | undefined {
  return (Object.keys(statusWords) as SourceStatus[]).find((parsed) =>
    includesKeyword(statusWords[parsed], status),
  );
}

export function parsePriority(text: string): number | undefined {
  const priority = priorityWords.findIndex((words) => includesKeyword(words, text));
  return priority < 0 || text.startsWith("-") ? undefined : priority;
}

/**
 * Maps a source's status to ours. An unknown status gets a hold, so that no agent takes the task.
 */
export function toTaskState(
  status: string | undefined,
  warn: (message: string) => void,
  parsed: SourceStatus | undefined = status === undefined ? "pending" : parseStatus(status),
): TaskState {
  if (parsed === "cancelled")
    return { status: "completed", result: `Cancelled (status "${status}")` };
  if (parsed && parsed !== "held") return { status: parsed };
  if (!parsed) warn(`the status "${status}" is unknown, so the task is pending and on hold`);
  return { status: "pending", hold: `${importedStatusHold} "${status}"` };
}
