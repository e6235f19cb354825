import { defineCommand } from "../framework/command.js";
import { renderRunTable } from "../runs/run-table.js";
import { openRuntime } from "../runs/runtime.js";
import { getTerminalWidth } from "../terminal/style.js";

export default defineCommand({
  options: { all: { short: "a", help: "Finished runs too" } },
  examples: ["tasks ps", "tasks ps --all"],
  async run({ all }, context) {
    const runs = await openRuntime(context.settings).list({ all });
    const none = all
      ? "There are no runs."
      : "Nothing is running. For finished runs: tasks ps --all";
    return {
      json: { runs },
      text: () => (runs.length > 0 ? renderRunTable(runs, getTerminalWidth()) : none),
    };
  },
});
