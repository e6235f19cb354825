import { formatIds, printable, singleLine } from "@tasks/core";
import { clip, commandText } from "@tasks/runtime";
import type { TaskFailure, WorkSummary } from "@tasks/worker";
import { joinFacts, titleOf } from "../tasks/rows.js";
import { style } from "../terminal/style.js";
import { countOf, formatNumber } from "../terminal/wording.js";
import { formatElapsed } from "./event-lines.js";

const mostEntries = 10;
const outputLines = 5;

interface Invocation {
  /** The command line that was typed. */
  words: string[];
  /** Those of its options that another command needs to find the same list. */
  place: string[];
  /** What would let the agent edit files, as options and as the agent's own arguments. */
  toAllowEdits: Additions;
}

interface Additions {
  options?: string[];
  agentArguments?: string[];
}

/** What is done, what failed and why, what still waits, and what to type next. */
export function summaryLines(summary: WorkSummary, invocation: Invocation): string[] {
  const { place } = invocation;
  const { completed, failed, failures, unchecked, remaining, obstacles, stopped } = summary;
  const { tokens, branch, keptBranches } = summary;
  const headline = joinFacts([
    style.green(`${formatNumber(completed.length)} completed`),
    failed.length > 0 && style.red(`${formatNumber(failed.length)} failed`),
    remaining.length > 0 && `${formatNumber(remaining.length)} left`,
    formatElapsed(summary.durationMs),
    tokens > 0 && countOf(tokens, "token"),
  ]);
  const sections = [
    [style.bold(headline)],
    stopped ? [printable(stopped.message)] : [],
    section("Failed", failures, (failure) => failureLines(failure, place)),
    unchecked.length > 0
      ? [`Completed past the worker, so unchecked: ${formatIds(unchecked)}`]
      : [],
    section("In the way", obstacles, (each) => [`${titleOf(each)}: ${brief(each.reason)}`]),
    remaining.length > 0 ? [`Still to do: ${formatIds(remaining)}`] : [],
    section("Unmerged work is kept on", keptBranches, (name) => [name]),
    [
      branch && `To take the work:  ${style.cyan(commandText(["git", "merge", branch]))}`,
      nextStep(summary, invocation),
    ].filter((line) => typeof line === "string"),
  ];
  return sections.flatMap((lines) => (lines.length > 0 ? ["", ...lines] : []));
}

function section<Item>(title: string, items: Item[], linesOf: (item: Item) => string[]): string[] {
  if (items.length === 0) return [];
  const more = items.length > mostEntries ? [`and ${items.length - mostEntries} more`] : [];
  const lines = [...items.slice(0, mostEntries).flatMap(linesOf), ...more];
  return [`${title}:`, ...lines.map((line) => `  ${line}`)];
}

function failureLines(failure: TaskFailure, place: string[]): string[] {
  const { attempts, cause, output, run } = failure;
  const tail = output ? output.split("\n").slice(-outputLines) : [];
  return [
    `${titleOf(failure)}, after ${countOf(attempts, "attempt")}: ${brief(cause)}`,
    ...tail.map((line) => style.dim(`  │ ${brief(line)}`)),
    ...(output && run
      ? [style.dim(`  All of it: ${commandText(["tasks", "output", run, ...place])}`)]
      : []),
  ];
}

function brief(text: string): string {
  return clip(singleLine(text), 300);
}

function nextStep(summary: WorkSummary, { words, toAllowEdits }: Invocation): string | undefined {
  const { failed, obstacles, stopped } = summary;
  const held = [
    ...failed.filter((id) => !stopped?.spared?.includes(id)),
    ...obstacles.filter(({ reason }) => reason.startsWith("on hold: Failed")).map(({ id }) => id),
  ];
  if (held.length === 0 && !stopped) return undefined;
  const isRefused = stopped?.reason === "refused";
  const { options = [], agentArguments } = isRefused ? toAllowEdits : {};
  const unhold = held.length > 0 ? ["--unhold", held.join(",")] : [];
  const command = commandAgain(words, { options: [...options, ...unhold], agentArguments });
  const purpose = held.length + failed.length > 0 ? "To retry" : "To go on";
  return `${isRefused ? "To let it edit" : purpose}:  ${style.cyan(command)}`;
}

/** The command line that was typed, without its holds to clear and a database's password. */
function commandAgain(words: string[], { options = [], agentArguments = [] }: Additions): string {
  const kept: string[] = [];
  const rest = [...words];
  for (let word = rest.shift(); word !== undefined && word !== "--"; word = rest.shift()) {
    const flag = word.match(/^--(?:unhold|database-url)(?==|$)/)?.[0];
    if (flag === word) rest.shift();
    if (flag === "--database-url") kept.push(flag, "URL");
    if (flag === undefined) kept.push(word);
  }
  rest.push(...agentArguments);
  const afterDashes = rest.length > 0 ? ["--", ...rest] : [];
  return printable(commandText(["tasks", ...kept, ...options, ...afterDashes]));
}
