import type { Task } from "@tasks/core";
import { toOneLine } from "../text.js";
import { stages } from "./stages.js";

const chainColour = "#dc2626";

/** `to` waits for `from`, which is its blocker or its subtask. */
interface Edge {
  from: string;
  to: string;
  isSubtask: boolean;
  isOnChain: boolean;
}

export function* drawMermaid(tasks: readonly Task[], chain: Set<Task>): Generator<string> {
  // Mermaid interprets Markdown, HTML, icons and maths even inside quotes, so escape punctuation.
  // It also treats any line that contains "direction LR" as a directive.
  const quote = (text: string): string =>
    text.replace(
      /[^\w .,\P{ASCII}-]|_|(?<=direction)\s/gu,
      (character) => `#${character.charCodeAt(0)};`,
    );

  yield "flowchart TD";
  for (const task of tasks) {
    yield `  t${task.id}["${formatLabel(task, chain).map(quote).join("<br>")}"]:::${task.stage}`;
  }
  for (const { from, to, isSubtask, isOnChain } of listEdges(tasks, chain)) {
    const arrow = isOnChain ? "==>" : isSubtask ? "-.->" : "-->";
    yield `  t${from} ${arrow}${isSubtask ? "|part of|" : ""} t${to}`;
  }
  for (const stage of new Set(tasks.map((task) => task.stage))) {
    yield `  classDef ${stage} fill:${stages[stage].fill},stroke:#6b7280,color:#111827`;
  }
  for (const { id } of chain) yield `  style t${id} stroke:${chainColour},stroke-width:3px`;
}

export function* drawDot(tasks: readonly Task[], chain: Set<Task>): Generator<string> {
  const quote = (text: string): string => text.replace(/[\\"]/g, "\\$&").replaceAll("&", "&amp;");
  const onChain = `, color="${chainColour}", penwidth=2.5`;

  yield "digraph tasks {";
  yield '  graph [rankdir=LR]; edge [color="#6b7280"];';
  yield '  node [shape=box, style="rounded,filled", color="#6b7280", fontname="Helvetica"];';
  for (const task of tasks) {
    const label = formatLabel(task, chain).map(quote).join("\\n");
    const style = `fillcolor="${stages[task.stage].fill}"${chain.has(task) ? onChain : ""}`;
    yield `  t${task.id} [label="${label}", ${style}];`;
  }
  for (const { from, to, isSubtask, isOnChain } of listEdges(tasks, chain)) {
    yield `  t${from} -> t${to} [style=${isSubtask ? "dashed" : "solid"}${isOnChain ? onChain : ""}];`;
  }
  yield "}";
}

function formatLabel(task: Task, chain: Set<Task>): string[] {
  const owner = task.owner === undefined ? "" : ` · ${toOneLine(task.owner, 30)}`;
  const state = `${stages[task.stage].name}${owner}${chain.has(task) ? " ★" : ""}`;
  return [`#${task.id} ${toOneLine(task.subject, 60)}`, state];
}

function* listEdges(tasks: readonly Task[], chain: Set<Task>): Generator<Edge> {
  const drawn = new Set(tasks.map(({ id }) => id));
  const steps = [...chain];
  const previous = new Map(steps.map((task, step) => [task, steps[step - 1]?.id]));
  for (const task of tasks) {
    for (const [position, from] of [...task.blockedBy, ...task.subtasks].entries()) {
      if (!drawn.has(from)) continue;
      const isSubtask = position >= task.blockedBy.length;
      yield { from, to: task.id, isSubtask, isOnChain: previous.get(task) === from };
    }
  }
}
