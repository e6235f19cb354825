import type { Task } from "@tasks/core";
import { longestChain } from "./graph/chain.js";
import { dotLines, mermaidLines } from "./graph/diagrams.js";
import { type Paint, terminalLines } from "./graph/terminal.js";

/** What `drawGraph` can write. */
export const graphFormats = ["text", "mermaid", "dot"] as const;

/** Settings of `drawGraph`. */
export interface GraphOptions {
  /** Default: `text`. */
  format?: (typeof graphFormats)[number];
  /** Colours for `text`. Default: none. */
  paint?: Paint;
}

/** Draws tasks and the edges among them, with stages, owners and the longest remaining chain. */
export function drawGraph(
  tasks: readonly Task[],
  { format = "text", paint = (_, text) => text }: GraphOptions = {},
): string {
  const draw = { text: terminalLines, mermaid: mermaidLines, dot: dotLines }[format];
  return `${[...draw(tasks, new Set(longestChain(tasks)), paint)].join("\n")}\n`;
}
