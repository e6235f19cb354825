import { defineCommand } from "../framework/command.js";
import { duration } from "../framework/values.js";
import { formatSize } from "../runs/run-table.js";
import { runtimeOf } from "../runs/runtime.js";
import { countOf } from "../terminal/wording.js";

export default defineCommand({
  details: "Without it, finished runs are removed after 7 days, or when together they pass 2 GB.",
  options: {
    olderThan: { value: "DURATION", parse: duration, help: "Only runs that ended this long ago" },
  },
  examples: ["tasks clean", "tasks clean --older-than 1d"],
  async run({ olderThan }, context) {
    const cleaned = await runtimeOf(context.settings).clean({ olderThanMs: olderThan });
    const count = countOf(cleaned.removed.length, "finished run");
    return { json: cleaned, text: () => `Removed ${count}, ${formatSize(cleaned.freedBytes)}` };
  },
});
