import { printable, singleLine } from "@tasks/core";
import { type ChangedFile, diffTask, type TaskDiff } from "@tasks/worker";
import { defineCommand } from "../framework/command.js";
import { idArgument } from "../tasks/fields.js";
import { table } from "../terminal/layout.js";
import { printError } from "../terminal/output.js";
import { isTerminal, style } from "../terminal/style.js";
import { formatSize } from "../work/report.js";

export default defineCommand({
  details:
    "It shows the files as they are now, the work that waits for you, or what landed.\nFor a plan, it shows the whole change.",
  arguments: { id: idArgument },
  options: { stat: { help: "Only the changed files, with their sizes" } },
  examples: ["tasks diff 3", "tasks diff 3 --stat"],
  async run({ id, stat }, context) {
    const { diff, files, head, sinceVerdict } = await diffTask({
      list: await context.openList(),
      id,
      maxBytes: stat ? 0 : undefined,
    });
    if (files.length === 0)
      return { json: { diff: "", files, head }, text: () => `Task #${id} changed no file.` };
    if (stat)
      return {
        json: { diff: formatStat(files).join("\n"), files, head },
        text: () => formatStat(files),
      };
    const text = (): string | string[] => {
      const since = sinceVerdict ? formatSinceVerdict(sinceVerdict) : [];
      if (isTerminal()) return [...formatDiff(diff), ...since];
      // In a pipe it stays a patch that git can apply.
      if (since.length > 0) printError(since);
      return diff.slice(0, -1);
    };
    return { json: { diff, files, head, sinceVerdict }, text };
  },
});

function formatDiff(diff: string): string[] {
  return printable(diff).trimEnd().split("\n").map(colorLine);
}

function formatSinceVerdict({
  approved,
  reason,
  diff,
}: NonNullable<TaskDiff["sinceVerdict"]>): string[] {
  const since = `since you ${approved ? "approved" : "rejected"} it`;
  const asked = reason ? [`You had asked: ${singleLine(reason)}`] : [];
  if (!diff) return ["", ...asked];
  if (diff.files.length === 0) return ["", ...asked, style.bold(`Nothing has changed ${since}.`)];
  return ["", ...asked, style.bold(`What has changed ${since}:`), ...formatDiff(diff.diff)];
}

function formatStat(files: ChangedFile[]): string[] {
  const rows = files.map(({ path, oldPath, additions, deletions, binary }) => [
    singleLine(oldPath === undefined ? path : `${oldPath} → ${path}`),
    binary ? "binary" : `+${additions} -${deletions}`,
  ]);
  const sum = (count: "additions" | "deletions"): number =>
    files.reduce((total, file) => total + file[count], 0);
  return [
    ...table(rows),
    formatSize({ files: files.length, additions: sum("additions"), deletions: sum("deletions") }),
  ];
}

function colorLine(line: string): string {
  if (/^(?:diff --git|\+\+\+ |--- )/.test(line)) return style.bold(line);
  const paint = { "+": style.green, "-": style.red, "@": style.cyan }[line.charAt(0)];
  return paint ? paint(line) : line;
}
