import { printable, singleLine, type Task } from "@tasks/core";
import { drawGraph, measureGraph } from "@tasks/formats";
import type { PlanOptions } from "@tasks/worker";
import { formatShape } from "../import/report.js";
import { ask } from "../terminal/prompt.js";
import { getTerminalWidth, style } from "../terminal/style.js";

type Decision = Awaited<ReturnType<PlanOptions["review"]>>;

/** Each task in full, since agents will act on all of it. Then the graph and its shape. */
export function formatProposal(tasks: Task[]): string[] {
  const details = tasks.flatMap(({ id, subject, description }) => [
    style.bold(`#${id} ${singleLine(subject)}`),
    ...wrap(printable(description), getTerminalWidth() - 3).map((line) => `   ${line}`),
  ]);
  const graph = drawGraph(tasks).trimEnd().split("\n");
  return ["", ...details, "", ...graph, "", `The plan has ${formatShape(measureGraph(tasks))}.`];
}

export async function askForDecision(signal: AbortSignal): Promise<Decision> {
  for (;;) {
    const answer = await ask("Add these tasks? [y]es, [n]o, or [c]hange something: ", signal);
    const decision = answer === undefined ? "drop" : parseDecision(answer);
    if (decision) return decision;
    const changes =
      /^c(?:hange)?$/i.test(answer ?? "") && (await ask("What should change? ", signal));
    if (changes) return { changes };
  }
}

/** Undefined for an answer that decides nothing, such as a mistyped word. */
export function parseDecision(answer: string): Decision | undefined {
  if (/^no?(?:,? thanks)?[.!]?$/i.test(answer)) return "drop";
  if (/^y(?:es)?(?:,? please)?[.!]?$/i.test(answer)) return "accept";
  // People often type the change itself. Chinese and Japanese sentences have no spaces.
  return / |[^ -~]{4}/.test(answer) ? { changes: answer } : undefined;
}

/** Breaks lines at spaces. A word that is longer than the width stays whole. */
function wrap(text: string, width: number): string[] {
  if (text === "") return [];
  if (width === Infinity) return text.split("\n");
  const line = new RegExp(`.{1,${Math.max(20, width)}}(?: |$)|\\S+ ?`, "g");
  return text.split("\n").flatMap((each) => each.match(line)?.map((part) => part.trimEnd()) ?? "");
}
