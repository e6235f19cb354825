import { printable, singleLine } from "@tasks/core";
import { drawGraph, measureGraph } from "@tasks/formats";
import type { PlanOptions, Proposal } from "@tasks/worker";
import { formatShape } from "../import/report.js";
import { wrap } from "../terminal/layout.js";
import { ask } from "../terminal/prompt.js";
import { getTerminalWidth, style } from "../terminal/style.js";

type Decision = Awaited<ReturnType<PlanOptions["review"]>>;

/** Tasks get their ids only when they are stored, so a proposal's numbers must not look like ids. */
const idPrefix = "T";

/** Each task in full, since agents will act on all of it. Then the graph and its shape. */
export function formatProposal({ title, assumptions, preview: tasks }: Proposal): string[] {
  const details = tasks.flatMap(({ id, subject, description }) => [
    style.bold(`${idPrefix}${id} ${singleLine(subject)}`),
    ...wrap(printable(description), getTerminalWidth() - 3).map((line) => `   ${line}`),
  ]);
  const graph = drawGraph(tasks, { idPrefix }).trimEnd().split("\n");
  const assumed = assumptions.flatMap((text) =>
    wrap(singleLine(text), getTerminalWidth() - 4).map((line, at) => `  ${at ? " " : "-"} ${line}`),
  );
  return [
    ...(title ? ["", style.bold(singleLine(title))] : []),
    ...["", ...details, "", ...graph, ""],
    ...(assumed.length > 0 ? [style.bold("The agent assumed:"), ...assumed, ""] : []),
    `The plan has ${formatShape(measureGraph(tasks))}.`,
  ];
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
