import type { Message, TaskList } from "@tasks/core";
import { countFitting, toSafeLine, toSafeText, truncate } from "./text.js";
import type { NoticeSource } from "./toolbox.js";

/** Messages that went out with a result, and may not have arrived. */
interface Delivery {
  messages: Message[];
  sentAt: number;
  signal?: AbortSignal;
}

/**
 * The agent's unread messages: assignments, unblocked tasks, answers, and changes to its tasks. A
 * message stays stored until the agent makes another call, so it is repeated if its result was
 * cancelled or its session ended first.
 */
export function mailboxNotices(list: TaskList): NoticeSource {
  let last: Delivery | undefined;
  const take: NoticeSource = async (roomBytes, { signal, startedAt = Infinity } = {}) => {
    if (last && !last.signal?.aborted) {
      // A call that was already running says nothing about whether that result arrived.
      if (startedAt < last.sentAt) return [];
      await list.markRead(last.messages);
    }
    last = undefined;
    const unread = await list.peekInbox();
    const texts = unread.map(describeMessage);
    const count = countFitting(texts, roomBytes);
    if (count > 0) last = { messages: unread.slice(0, count), sentAt: performance.now(), signal };
    return texts.slice(0, count);
  };
  // Parallel calls take turns, so that two results do not carry the same message.
  let queue: Promise<unknown> = Promise.resolve();
  return (roomBytes, call) => {
    const texts = queue.then(() => take(roomBytes, call));
    queue = texts.catch(() => {});
    return texts;
  };
}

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
