import { drawGraph, graphFormats, longestChain, type Paint } from "@tasks/formats";
import { defineCommand } from "../framework/command.js";
import { paintStage } from "../tasks/stages.js";
import { truncate } from "../terminal/layout.js";
import { getTerminalWidth, style } from "../terminal/style.js";

const paint: Paint = (role, text) => {
  if (role === "chain") return style.magenta(text);
  return role === "faint" ? style.dim(text) : paintStage(role, text);
};

export default defineCommand({
  details: "Stars mark the most unfinished tasks that can only be finished one after another.",
  options: {
    format: { value: "FORMAT", choices: graphFormats, help: "How to draw it (default: text)" },
    unfinished: { help: "Leave out completed tasks" },
  },
  examples: ["tasks graph --unfinished", "tasks graph --format dot | dot -Tsvg > graph.svg"],
  async run({ format = "text", unfinished }, context) {
    const page = await (await context.openList()).list();
    const tasks = page.tasks.filter(({ status }) => !unfinished || status !== "completed");
    if (context.json) {
      const chain = longestChain(tasks).map(({ id }) => id);
      return { json: { format, text: drawGraph(tasks, { format }), longestChain: chain } };
    }
    const lines = drawGraph(tasks, { format, paint }).trimEnd().split("\n");
    const width = format === "text" ? getTerminalWidth() : Infinity;
    return { text: () => lines.map((line) => truncate(line, width)) };
  },
});
