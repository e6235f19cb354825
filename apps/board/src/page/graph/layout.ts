import { Graph, graphlib, layout } from "@dagrejs/dagre";
import { type Drawing, type LayoutInput, nodeSize, type Point } from "./drawing.js";

const gap = { x: 56, y: 20 };
const spacing = { x: nodeSize.width + gap.x, y: nodeSize.height + 2 * gap.y };
const nodesPerRow = 6;

/** Lays out each connected component separately, and arranges them in rows, largest first. */
export function layOut({ ids, edges }: LayoutInput): Drawing {
  const whole = new Graph();
  for (const id of ids) whole.setNode(id);
  for (const { from, to } of edges) whole.setEdge(from, to);
  const parts = graphlib.alg
    .components(whole)
    .sort((a, b) => b.length - a.length)
    .map((part) => ({ ids: part, edges: edges.filter(({ to }) => part.includes(to)) }));
  return packInRows(parts.map((part) => wrapLongChain(layOutInRanks(part))));
}

function layOutInRanks({ ids, edges }: LayoutInput): Drawing {
  const graph = new Graph().setGraph({
    rankdir: "LR",
    ranksep: gap.x,
    nodesep: gap.y,
    edgesep: 10,
  });
  for (const id of ids) graph.setNode(id, { ...nodeSize });
  // Reversed, because dagre then puts the lower ids of siblings on top.
  for (const { from, to } of edges.toReversed()) graph.setEdge(from, to, {});
  layout(graph);
  const side = nodeSize.width / 2;
  return {
    width: graph.graph().width,
    height: graph.graph().height,
    nodes: ids.map((id) => ({ id, x: graph.node(id).x, y: graph.node(id).y })),
    edges: edges.map((edge) => {
      const [from, to] = [graph.node(edge.from), graph.node(edge.to)];
      // Keep only the points where the edge crosses a rank of nodes, and run it level there.
      const crossings = (graph.edge(edge.from, edge.to).points as Point[])
        .slice(1, -1)
        .filter((_, position) => position % 2 === 1)
        .flatMap(({ x, y }) => [
          { x: x - side, y },
          { x: x + side, y },
        ]);
      const points = [{ x: from.x + side, y: from.y }, ...crossings, { x: to.x - side, y: to.y }];
      return { ...edge, points };
    }),
  };
}

/** A long chain in one row would be too wide to read, so it snakes down the page instead. */
function wrapLongChain(part: Drawing): Drawing {
  const isChain = part.height <= nodeSize.height && part.edges.length < part.nodes.length;
  if (!isChain || part.nodes.length <= nodesPerRow) return part;
  const nodes = part.nodes
    .toSorted((a, b) => a.x - b.x)
    .map(({ id }, step) => {
      const [row, along] = [Math.floor(step / nodesPerRow), step % nodesPerRow];
      const column = row % 2 === 0 ? along : nodesPerRow - 1 - along;
      return {
        id,
        x: column * spacing.x + nodeSize.width / 2,
        y: row * spacing.y + nodeSize.height / 2,
      };
    });
  const edges = part.edges.map((edge) => {
    const step = nodes.findIndex(({ id }) => id === edge.from);
    const [from, to] = nodes.slice(step, step + 2) as [Point, Point] & typeof nodes;
    return { ...edge, points: [getBorderPoint(from, to), getBorderPoint(to, from)] };
  });
  const height = (Math.ceil(nodes.length / nodesPerRow) - 1) * spacing.y + nodeSize.height;
  return { width: nodesPerRow * spacing.x - gap.x, height, nodes, edges };
}

function getBorderPoint(node: Point, towards: Point): Point {
  return {
    x: node.x + (Math.sign(towards.x - node.x) * nodeSize.width) / 2,
    y: node.y + (Math.sign(towards.y - node.y) * nodeSize.height) / 2,
  };
}

function packInRows(parts: Drawing[]): Drawing {
  const rowWidth = Math.max(nodesPerRow * spacing.x, ...parts.map(({ width }) => width));
  const all: Drawing = { width: 0, height: 0, nodes: [], edges: [] };
  let corner: Point = { x: 0, y: 0 };
  for (const part of parts) {
    if (corner.x + part.width > rowWidth) corner = { x: 0, y: all.height + 2 * gap.y };
    const moved = ({ x, y }: Point): Point => ({ x: x + corner.x, y: y + corner.y });
    all.nodes.push(...part.nodes.map((node) => ({ ...node, ...moved(node) })));
    all.edges.push(...part.edges.map((edge) => ({ ...edge, points: edge.points.map(moved) })));
    all.width = Math.max(all.width, corner.x + part.width);
    all.height = Math.max(all.height, corner.y + part.height);
    corner = { x: corner.x + part.width + gap.x, y: corner.y };
  }
  return all;
}
