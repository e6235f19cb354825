import { type Message, singleLine } from "@tasks/core";
import { defineCommand } from "../frame/command.js";
import { quotation } from "../tasks/detail.js";
import { titleOf } from "../tasks/rows.js";
import { style } from "../terminal/style.js";
import { formatTime } from "../terminal/wording.js";

export default defineCommand({
  details: "You get one when you are assigned a task, or yours is unblocked. Each is shown once.",
  examples: ["tasks inbox --as alice"],
  async run(_input, context) {
    const list = await context.openList();
    const messages = await list.inbox();
    return {
      json: { messages },
      text: () =>
        messages.length > 0
          ? messages.flatMap(linesOf)
          : `No messages for ${singleLine(list.agent)}.`,
    };
  },
});

function linesOf({ type, from, at, taskId, subject, description }: Message): string[] {
  const event = `${style.magenta(singleLine(from))} ${type === "assigned" ? "assigned you" : "unblocked"}`;
  return [
    `${style.dim(formatTime(at))}  ${event} ${titleOf({ id: taskId, subject })}`,
    ...(description ? quotation(description) : []),
  ];
}
