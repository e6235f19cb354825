import type { Edge } from "./subgraph.js";

export const nodeSize = { width: 184, height: 76 };

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export interface LayoutInput {
  ids: string[];
  edges: Edge[];
}

/** The result of a layout. A node's point is its centre. */
export interface Drawing extends Size {
  nodes: (Point & { id: string })[];
  edges: (Edge & { points: Point[] })[];
}
