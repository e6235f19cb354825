import type { Message, TaskList } from "@tasks/core";
import { toSafeLine, toSafeText, totalBytes, truncate } from "./text.js";
import type { NoticeSource } from "./toolbox.js";

/** The agent's unread messages: assignments, unblocked tasks, answers, and changes to its tasks. */
export function mailboxNotices(list: TaskList): NoticeSource {
  return async (roomBytes) => {
    const texts: string[] = [];
    for (;;) {
      // Reading a message removes it, so read only as many as are sure to fit.
      const limit = Math.floor((roomBytes - totalBytes(texts)) / maxMessageBytes);
      const messages = limit > 0 ? await list.inbox({ limit }) : [];
      texts.push(...messages.map(describeMessage));
      if (messages.length === 0 || messages.length < limit) return texts;
    }
  };
}

/** An upper bound on the size of `describeMessage`'s text. */
const maxMessageBytes = 1600;

const events: Record<Message["type"], string> = {
  assigned: "is assigned to you",
  unblocked: "is no longer blocked",
  answered: "has an answer to your question",
  updated: "was updated while you work on it",
};

function describeMessage(message: Message): string {
  const { type, from, at, taskId, subject, description, text = description } = message;
  const heading = `Message from ${toSafeLine(from, 100)} at ${toSafeLine(at, 40)}: task #${taskId} ${events[type]}: ${toSafeLine(subject, 300)}`;
  if (!text) return heading;
  const whole = toSafeText(text);
  const shown = truncate(whole, 1000);
  return `${heading}\n  ${shown}${shown === whole ? "" : " (TaskGet has the rest)"}`;
}

/** Give `onWarning` to a task list, and `notices` to a toolbox. */
export interface WarningNotices {
  onWarning(message: string): void;
  notices: NoticeSource;
}

const maxWarnings = 20;

/** Passes a list's warnings, of damaged files and failed hooks, to the agent, each once. */
export function warningNotices(): WarningNotices {
  const known = new Set<string>();
  const pending: string[] = [];
  return {
    onWarning(message) {
      if (known.has(message)) return;
      known.add(message);
      pending.push(`Warning: ${toSafeText(message)}`);
    },
    async notices() {
      const texts = pending.splice(0);
      const rest = texts.splice(maxWarnings).length;
      return rest > 0
        ? [...texts, `And ${rest} more. The command \`tasks doctor\` lists them.`]
        : texts;
    },
  };
}
