import { type ImportResult, importTasks } from "@tasks/formats";
import { defineCommand } from "../framework/command.js";
import { printError, warn, writeError } from "../terminal/output.js";
import { isTerminal } from "../terminal/style.js";
import { countOf, formatNumber } from "../terminal/wording.js";

const sources: Record<ImportResult["format"], string> = {
  markdown: "a Markdown plan",
  plan: "a JSON plan",
  beads: "beads",
  "task-master": "Task Master",
  backlog: "Backlog.md",
  backup: "a backup",
};
const minTasksForProgress = 2000;

export default defineCommand({
  details: [
    "Reads a Markdown checklist, a JSON plan, a TodoWrite list, beads, Task Master, Backlog.md or a",
    "backup, whole or not at all. A second import adds only what is new.",
    "",
    "In a checklist, indent an item to make it a subtask, and end it with (after: NAME) to make it",
    "wait. NAME is another item's text, its number, or an (id: NAME) that it ends with.",
  ].join("\n"),
  arguments: { path: { path: true, help: "A file, a folder, or - for standard input" } },
  options: { dryRun: { help: "Report what would happen, and change nothing" } },
  examples: ["tasks import plan.md --dry-run", "tasks import .beads/issues.jsonl"],
  async run({ path, dryRun }, context) {
    const list = await context.openList();
    const input = path === "-" ? { stream: process.stdin, name: "stdin" } : { path };
    const onProgress = context.json && !isTerminal("stderr") ? undefined : createProgressReporter();
    const result = await importTasks(list, input, { dryRun, onProgress });

    const { created, skipped, warnings, format } = result;
    if (!context.json) for (const warning of warnings) warn(warning);
    const summary = [
      `${dryRun ? "Would import" : "Imported"} ${countOf(created, "task")} from ${sources[format]}`,
      skipped > 0 && `${formatNumber(skipped)} skipped`,
      warnings.length > 0 && countOf(warnings.length, "warning"),
    ];
    return {
      json: { created, skipped, warnings },
      text: () => `${summary.filter(Boolean).join(", ")}.`,
    };
  },
});

/** On a terminal, one line that is rewritten. Elsewhere, a line for each quarter. */
function createProgressReporter(): (done: number, total: number) => void {
  const isLive = isTerminal("stderr");
  let shown = -1;
  return (done, total) => {
    const step = Math.floor((done / total) * (isLive ? 100 : 4));
    if (total < minTasksForProgress || step === shown) return;
    shown = step;
    const line = `Writing ${formatNumber(done)} of ${countOf(total, "task")}`;
    if (isLive) writeError(`\r\x1b[K${done < total ? `${line}\r` : ""}`);
    else printError(line);
  };
}
