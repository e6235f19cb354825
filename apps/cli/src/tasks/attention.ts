import { type Attention, printable, type Task, type TaskList, type TaskPage } from "@tasks/core";
import { formatNumber } from "../terminal/format.js";
import { truncate } from "../terminal/layout.js";
import { getTerminalWidth, style } from "../terminal/style.js";
import { formatBlockQuote } from "./detail.js";
import { formatTitle } from "./rows.js";

/** In the order in which they are shown. */
const kinds: Record<Attention, { label: string; commands: (id: string) => string[] }> = {
  question: { label: "question", commands: (id) => [`tasks answer ${id} TEXT`] },
  review: { label: "review", commands: (id) => [`tasks diff ${id}`, `tasks approve ${id}`] },
  failed: { label: "failed", commands: (id) => [`tasks show ${id}`, `tasks work --unhold ${id}`] },
  abandoned: { label: "abandoned", commands: (id) => [`tasks claim ${id}`, `tasks release ${id}`] },
  hold: { label: "on hold", commands: (id) => [`tasks update ${id} --unhold`] },
};

const maxTasks = 10;
const maxReasonLines = 3;
const maxReasonLineWidth = 300;

type AttentionPage = Pick<TaskPage, "tasks" | "total"> & {
  /** What a pasted command needs to reach the same list, such as ` --list other`. */
  listOptions: string;
};

/** The first tasks that need a person: questions, then reviews, failures and the rest. */
export async function findAttention(list: TaskList, listOptions: string[]): Promise<AttentionPage> {
  const { tasks, total } = await list.list({ attention: true });
  const ordered = Object.keys(kinds).flatMap((kind) =>
    tasks.filter(({ attention }) => attention === kind),
  );
  return {
    tasks: ordered.slice(0, maxTasks),
    total,
    listOptions: listOptions.map((word) => ` ${quoteWord(word)}`).join(""),
  };
}

/** Each task with its reason and the commands that resolve it. Empty when there are none. */
export function formatAttention({ tasks, total, listOptions }: AttentionPage): string[] {
  if (total === 0) return [];
  const rest = total - tasks.length;
  return [
    style.bold(`Needs you (${formatNumber(total)})`),
    ...tasks.flatMap((task) => formatEntry(task, listOptions)),
    ...(rest > 0 ? [style.dim(`… and ${formatNumber(rest)} more: tasks list --attention`)] : []),
    "",
  ].map((line) => truncate(line, getTerminalWidth()));
}

function quoteWord(word: string): string {
  return printable(/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
}

function formatEntry(task: Task, listOptions: string): string[] {
  const { label, commands } = kinds[task.attention ?? "hold"];
  const reason = task.hold ? printable(task.hold).trim().split("\n") : [];
  const shown = reason.slice(0, maxReasonLines).map((line) => truncate(line, maxReasonLineWidth));
  if (reason.length > shown.length) shown.push(`… (tasks show ${task.id} has the rest)`);
  return [
    `${style.yellow(label)} ${formatTitle(task)}`,
    ...shown.flatMap(formatBlockQuote),
    `  ${commands(task.id)
      .map((command) => style.cyan(command + listOptions))
      .join(style.dim(" · "))}`,
  ];
}
