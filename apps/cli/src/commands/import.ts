import { importTasks } from "@tasks/formats";
import { defineCommand } from "../framework/command.js";
import { UsageError } from "../framework/errors.js";
import { formatImportReport } from "../import/report.js";
import { formatCount, formatNumber } from "../terminal/format.js";
import { printError, warn, writeError } from "../terminal/output.js";
import { isTerminal } from "../terminal/style.js";

const minTasksForProgress = 2000;

export default defineCommand({
  details: [
    "Reads a Markdown checklist or plan (spec-kit, Kiro, OpenSpec, BMAD, Cursor, GSD, ExecPlan,",
    "headings, phases, tables), a JSON plan, a TodoWrite list, ralph, GitHub issues, Jira or Linear",
    "CSV, beads, Task Master, Backlog.md or a backup. It adds every task or none. A second import",
    "adds only what is new.",
    "",
    "In a checklist, indent an item to make it a subtask, and end it with (after: NAME) to make it",
    "wait. NAME is another item's text, its number, or an (id: NAME) that it ends with.",
  ].join("\n"),
  arguments: { path: { path: true, help: "A file, a folder, or - for standard input" } },
  options: {
    dryRun: { help: "Report what would happen, and change nothing" },
    sequential: {
      help: "Make each task wait for the one before it, unless the file states otherwise",
    },
    parallel: { help: "Keep only the dependencies that the file states" },
    plan: { help: "Make the tasks a plan, with a branch of its own" },
    update: { help: "Apply the file's changes to tasks that nobody has started" },
  },
  examples: [
    "tasks import plan.md --dry-run",
    "tasks import plan.md --update",
    "tasks import .beads/issues.jsonl",
  ],
  async run({ path, dryRun, sequential, parallel, update, plan }, context) {
    if (sequential && parallel) throw new UsageError("Give either --sequential or --parallel.");
    const order = sequential ? "sequential" : parallel ? "parallel" : undefined;
    const list = await context.openList();
    const input = path === "-" ? { stream: process.stdin, name: "stdin" } : { path };
    const onProgress = context.json && !isTerminal("stderr") ? undefined : createProgressReporter();
    const result = await importTasks(list, input, { dryRun, order, update, plan, onProgress });

    if (!context.json) for (const warning of result.warnings) warn(warning);
    return { json: { ...result }, text: () => formatImportReport(result, { dryRun, update }) };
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
    const line = `Writing ${formatNumber(done)} of ${formatCount(total, "task")}`;
    if (isLive) writeError(`\r\x1b[K${done < total ? `${line}\r` : ""}`);
    else printError(line);
  };
}
