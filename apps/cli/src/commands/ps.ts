import { defineCommand } from "../framework/command.js";
import { runTable } from "../runs/run-table.js";
import { runtimeOf } from "../runs/runtime.js";
import { terminalWidth } from "../terminal/style.js";

export default defineCommand({
  options: { all: { short: "a", help: "Finished runs too" } },
  examples: ["tasks ps", "tasks ps --all"],
  async run({ all }, context) {
    const runs = await runtimeOf(context.settings).list({ all });
    const none = all
      ? "There are no runs."
      : "Nothing is running. For finished runs: tasks ps --all";
    return {
      json: { runs },
      text: () => (runs.length > 0 ? runTable(runs, terminalWidth()) : none),
    };
  },
});
