import { defineCommand } from "../framework/command.js";
import { idArgument } from "../tasks/fields.js";
import { renderHistoryTable } from "../tasks/history.js";
import { limitOptions, resolveLimit } from "../tasks/page.js";
import { style } from "../terminal/style.js";

export default defineCommand({
  details: "With --json, entries hold whole values, and the last content of a deleted task.",
  arguments: { id: { ...idArgument, optional: true, help: "Only this task's history" } },
  options: limitOptions,
  examples: ["tasks log", "tasks log 3 --all"],
  async run({ id, ...size }, context) {
    const limit = resolveLimit(size);
    const list = await context.openList();
    const { entries, total } = await list.history({ taskId: id, limit });
    const more =
      entries.length < total
        ? `Showing the newest ${entries.length} of ${total}. Use --all for all of them.`
        : undefined;
    return {
      json: { entries, total, more },
      text: () =>
        total === 0
          ? `No history${id ? ` of #${id}` : " yet"}.`
          : [...renderHistoryTable(entries), ...(more ? [style.dim(more)] : [])],
    };
  },
});
