import type { Message, TaskList } from "@tasks/core";
import { cut, safeLine, safeText, sizeTogether } from "./text.js";
import type { NoticeSource } from "./toolbox.js";

/** The agent's unread messages: tasks assigned to it, and tasks of its own that can now start. */
export function mailboxNotices(list: TaskList): NoticeSource {
  return async (roomBytes) => {
    const texts: string[] = [];
    for (;;) {
      // A message that is taken is gone from the list, so none is taken that might not fit.
      const limit = Math.floor((roomBytes - sizeTogether(texts)) / messageBytes);
      const messages = limit > 0 ? await list.inbox({ limit }) : [];
      texts.push(...messages.map(describeMessage));
      if (messages.length === 0 || messages.length < limit) return texts;
    }
  };
}

/** More than `describeMessage` ever gives. */
const messageBytes = 1600;

function describeMessage({ type, from, at, taskId, subject, description }: Message): string {
  const news = type === "assigned" ? "is assigned to you" : "is no longer blocked";
  const heading = `Message from ${safeLine(from, 100)} at ${safeLine(at, 40)}: task #${taskId} ${news}: ${safeLine(subject, 300)}`;
  if (!description) return heading;
  const whole = safeText(description);
  const shown = cut(whole, 1000);
  return `${heading}\n  ${shown}${shown === whole ? "" : " (TaskGet has the rest)"}`;
}

/** Give `onWarning` to a task list, and `notices` to a toolbox. */
export interface WarningNotices {
  onWarning(message: string): void;
  notices: NoticeSource;
}

const mostWarningsAtOnce = 20;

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
      const texts = untold.splice(0);
      const rest = texts.splice(mostWarningsAtOnce).length;
      return rest > 0
        ? [...texts, `And ${rest} more. The command \`tasks doctor\` lists them.`]
        : texts;
    },
  };
}
