import { text } from "node:stream/consumers";
import { exportFormats, exportTasks } from "@tasks/formats";
import { defineCommand } from "../framework/command.js";
import { write } from "../terminal/output.js";

export default defineCommand({
  details:
    "jsonl is the backup: it has ids, the archive and the history, and tasks import restores it.\n" +
    "markdown is the working list as a checklist.",
  options: {
    format: { value: "FORMAT", choices: exportFormats, help: "What to write (default: jsonl)" },
  },
  examples: ["tasks export > backup.jsonl", "tasks export --format markdown > plan.md"],
  async run({ format = "jsonl" }, context) {
    const chunks = exportTasks(await context.openList(), { format });
    if (context.json) return { json: { format, text: await text(chunks) } };
    for await (const chunk of chunks) write(chunk);
    return undefined;
  },
});
