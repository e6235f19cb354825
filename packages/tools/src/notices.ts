import type { Message, TaskList } from "@tasks/core";
import { cut, safeLine, safeText } from "./text.js";
import type { NoticeSource } from "./toolbox.js";

/** The agent's unread messages: tasks assigned to it, and tasks of its own that can now start. */
export function mailboxNotices(list: TaskList): NoticeSource {
  return async () => (await list.inbox()).map(describeMessage);
}

function describeMessage({ type, from, at, taskId, subject, description }: Message): string {
  const news = type === "assigned" ? "is assigned to you" : "is no longer blocked";
  const heading = `Message from ${safeLine(from)} at ${safeLine(at)}: task #${taskId} ${news}: ${safeLine(subject, 300)}`;
  if (!description) return heading;
  const whole = safeText(description);
  const shown = cut(whole, 600);
  return `${heading}\n  ${shown}${shown === whole ? "" : " (TaskGet has the rest)"}`;
}

/** Give `onWarning` to a task list, and `notices` to a toolbox. */
export interface WarningNotices {
  onWarning(message: string): void;
  notices: NoticeSource;
}

/** Passes a list's warnings, of damaged files and failed hooks, to the agent, each once. */
export function warningNotices(): WarningNotices {
  const known = new Set<string>();
  const untold: string[] = [];
  return {
    onWarning(message) {
      if (known.has(message)) return;
      known.add(message);
      untold.push(`Warning: ${safeText(message)}`);
    },
    async notices() {
      return untold.splice(0);
    },
  };
}
