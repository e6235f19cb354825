import { defineCommand } from "../framework/command.js";
import { pageOptions, resolveLimit, toPageOutcome } from "../tasks/page.js";

export default defineCommand({
  details:
    "A task is ready when it is pending, with no open blocker or subtask, hold or owner.\nThe most urgent come first.",
  options: {
    label: { short: "l", value: "LABEL", help: "Only tasks with this label" },
    ...pageOptions,
  },
  examples: ["tasks ready", "tasks ready --label review --limit 5"],
  async run({ label, offset, ...size }, context) {
    const limit = resolveLimit(size);
    const list = await context.openList();
    const page = await list.ready({ label, offset, limit });
    return toPageOutcome(page, { offset, whenEmpty: "No task is ready." });
  },
});
