import type { SourceTask } from "./source.js";

export type Stage = "pending" | "in_progress" | "completed" | "held" | "cancelled";

const statusWords: Record<Stage, string> = {
  pending: "pending open todo new ready backlog notstarted planned next",
  in_progress: "inprogress hooked doing started active wip review inreview testing",
  completed: "completed complete done closed finished resolved",
  held: "blocked deferred pinned onhold hold paused waiting postponed icebox draft",
  cancelled: "cancelled canceled wontdo wontfix rejected abandoned obsolete skipped",
};

const priorityWords = [
  "0 p0 critical urgent highest",
  "1 p1 high",
  "2 p2 medium normal",
  "3 p3 low",
  "4 p4 lowest backlog",
];

/** A keyword without its letter case, spaces and punctuation: `In Progress` is `inprogress`. */
export function keyword(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
}

function isAmong(words: string, text: string): boolean {
  return ` ${words} `.includes(` ${keyword(text)} `);
}

export function stageOf(status: string): Stage | undefined {
  return (Object.keys(statusWords) as Stage[]).find((stage) => isAmong(statusWords[stage], status));
}

export function priorityOf(text: string): number | undefined {
  const priority = priorityWords.findIndex((words) => isAmong(words, text));
  return priority < 0 || text.startsWith("-") ? undefined : priority;
}

/** A source's status in our terms. One that is not understood is held, so that no agent takes it. */
export function stateOf(
  status: string | undefined,
  warn: (message: string) => void,
  stage: Stage | undefined = status === undefined ? "pending" : stageOf(status),
): Pick<SourceTask, "status" | "hold" | "result"> {
  if (stage === "cancelled")
    return { status: "completed", result: `Cancelled (status "${status}")` };
  if (stage && stage !== "held") return { status: stage };
  if (!stage) warn(`the status "${status}" is unknown, so the task is pending and on hold`);
  return { status: "pending", hold: `Imported with the status "${status}"` };
}
