import { type Message, singleLine } from "@tasks/core";
import type { RunNotification } from "@tasks/runtime";
import { defineCommand } from "../framework/command.js";
import { openRuntime } from "../runs/runtime.js";
import { formatBlockQuote } from "../tasks/detail.js";
import { formatTitle } from "../tasks/rows.js";
import { formatTime } from "../terminal/format.js";
import { onOutputClosed, print } from "../terminal/output.js";
import { style } from "../terminal/style.js";

export default defineCommand({
  details:
    "You get one when you are assigned a task, your task is unblocked or updated, your question is\nanswered, or your run ends. Each is shown once.",
  examples: ["tasks inbox --as alice"],
  async run(_input, context) {
    const list = await context.openList();
    const deliver = async (messages: Message[]): Promise<void> => {
      const notifications = await openRuntime(list.settings).takeNotifications();
      const lines = [
        ...messages.flatMap(formatMessage),
        ...notifications.flatMap(formatRunNotification),
      ];
      let isClosed = false;
      onOutputClosed(() => {
        isClosed = true;
      });
      if (context.json) print(JSON.stringify({ messages, notifications }));
      else print(lines.length > 0 ? lines : `No messages for ${singleLine(list.agent)}.`);
      if (isClosed) throw new Error("The output was closed, so the messages are still unread.");
    };
    await list.inbox({ deliver });
    return undefined;
  },
});

function formatRunNotification({ run, summary }: RunNotification): string[] {
  const [heading = "", ...detail] = summary.split("\n");
  return [
    `${style.dim(formatTime(run.endTime ?? run.startTime))}  run ${run.id} ${singleLine(heading)}`,
    ...(detail.length > 0 ? formatBlockQuote(detail.join("\n")) : []),
  ];
}

const verbs: Record<Message["type"], string> = {
  assigned: "assigned you",
  unblocked: "unblocked",
  answered: "answered your question on",
  updated: "updated",
};

function formatMessage(message: Message): string[] {
  const { type, from, at, taskId, subject, description, text = description } = message;
  const event = `${style.magenta(singleLine(from))} ${verbs[type]}`;
  return [
    `${style.dim(formatTime(at))}  ${event} ${formatTitle({ id: taskId, subject })}`,
    ...(text ? formatBlockQuote(text) : []),
  ];
}
