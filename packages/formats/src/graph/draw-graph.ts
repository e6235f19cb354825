import type { Task } from "@tasks/core";
import { drawDot, drawMermaid } from "./diagrams.js";
import { longestChain } from "./measure-graph.js";
import { drawText, type Paint } from "./terminal.js";

/** What `drawGraph` can write. */
export const graphFormats = ["text", "mermaid", "dot"] as const;

/** Options for `drawGraph`. */
export interface GraphOptions {
  /** Default: `text`. */
  format?: (typeof graphFormats)[number];
  /** Colours for `text`. Default: none. */
  paint?: Paint;
  /** What comes before each id in `text`. Default: `#`. */
  idPrefix?: string;
}

/** Draws tasks and the edges among them, with stages, owners and the longest remaining chain. */
export function drawGraph(
  tasks: readonly Task[],
  { format = "text", paint = (_, text) => text, idPrefix = "#" }: GraphOptions = {},
): string {
  const draw = { text: drawText, mermaid: drawMermaid, dot: drawDot }[format];
  return `${[...draw(tasks, new Set(longestChain(tasks)), paint, idPrefix)].join("\n")}\n`;
}
