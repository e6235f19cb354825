import { printable, singleLine, type Task } from "@tasks/core";
import { drawGraph, measureGraph } from "@tasks/formats";
import type { PlanOptions } from "@tasks/worker";
import { formatShape } from "../import/report.js";
import { ask } from "../terminal/prompt.js";
import { getTerminalWidth, style } from "../terminal/style.js";

/** Each task in full, since agents will act on all of it. Then the graph and its shape. */
export function formatProposal(tasks: Task[]): string[] {
  const details = tasks.flatMap(({ id, subject, description }) => [
    style.bold(`#${id} ${singleLine(subject)}`),
    ...wrap(printable(description), getTerminalWidth() - 3).map((line) => `   ${line}`),
  ]);
  const graph = drawGraph(tasks).trimEnd().split("\n");
  return ["", ...details, "", ...graph, "", `The plan has ${formatShape(measureGraph(tasks))}.`];
}

export async function askForDecision(signal: AbortSignal): ReturnType<PlanOptions["review"]> {
  for (;;) {
    const answer = await ask("Add these tasks? [y]es, [n]o, or [c]hange something: ", signal);
    if (answer === undefined || /^no?$/i.test(answer)) return "drop";
    if (/^y(?:es)?$/i.test(answer)) return "accept";
    // People often type the change itself at the first question.
    if (answer.includes(" ")) return { changes: answer };
    const changes = /^c(?:hange)?$/i.test(answer) && (await ask("What should change? ", signal));
    if (changes) return { changes };
  }
}

/** Breaks lines at spaces. A word that is longer than the width stays whole. */
function wrap(text: string, width: number): string[] {
  if (text === "") return [];
  if (width === Infinity) return text.split("\n");
  const line = new RegExp(`.{1,${Math.max(20, width)}}(?: |$)|\\S+ ?`, "g");
  return text.split("\n").flatMap((each) => each.match(line)?.map((part) => part.trimEnd()) ?? "");
}
