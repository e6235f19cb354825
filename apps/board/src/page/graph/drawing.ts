import type { Arrow } from "./neighbourhood.js";

export const nodeSize = { width: 184, height: 76 };

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export interface Outline {
  ids: string[];
  arrows: Arrow[];
}

/** Where things go. A node's point is its centre. */
export interface Drawing extends Size {
  nodes: (Point & { id: string })[];
  edges: (Arrow & { points: Point[] })[];
}
