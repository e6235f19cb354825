import { Graph, graphlib, layout } from "@dagrejs/dagre";
import { type Drawing, nodeSize, type Outline, type Point } from "./drawing.js";

const gap = { x: 56, y: 20 };
const pitch = { x: nodeSize.width + gap.x, y: nodeSize.height + 2 * gap.y };
const nodesInRow = 6;

/** Lays out each connected part by itself, the largest first, and sets the parts in rows. */
export function layOut({ ids, arrows }: Outline): Drawing {
  const whole = new Graph();
  for (const id of ids) whole.setNode(id);
  for (const { from, to } of arrows) whole.setEdge(from, to);
  const parts = graphlib.alg
    .components(whole)
    .sort((a, b) => b.length - a.length)
    .map((part) => ({ ids: part, arrows: arrows.filter(({ to }) => part.includes(to)) }));
  return pack(parts.map((part) => folded(layered(part))));
}

function layered({ ids, arrows }: Outline): Drawing {
  const graph = new Graph().setGraph({
    rankdir: "LR",
    ranksep: gap.x,
    nodesep: gap.y,
    edgesep: 10,
  });
  for (const id of ids) graph.setNode(id, { ...nodeSize });
  // Reversed, because dagre then sets the lower ids of siblings on top.
  for (const { from, to } of arrows.toReversed()) graph.setEdge(from, to, {});
  layout(graph);
  const side = nodeSize.width / 2;
  return {
    width: graph.graph().width,
    height: graph.graph().height,
    nodes: ids.map((id) => ({ id, x: graph.node(id).x, y: graph.node(id).y })),
    edges: arrows.map((arrow) => {
      const [from, to] = [graph.node(arrow.from), graph.node(arrow.to)];
      // Of the route, only the places where it passes a rank of nodes matter. It runs level there.
      const passes = (graph.edge(arrow.from, arrow.to).points as Point[])
        .slice(1, -1)
        .filter((_, position) => position % 2 === 1)
        .flatMap(({ x, y }) => [
          { x: x - side, y },
          { x: x + side, y },
        ]);
      const points = [{ x: from.x + side, y: from.y }, ...passes, { x: to.x - side, y: to.y }];
      return { ...arrow, points };
    }),
  };
}

/** A long single file would be a thread across the screen, so it winds down the page instead. */
function folded(part: Drawing): Drawing {
  const isSingleFile = part.height <= nodeSize.height && part.edges.length < part.nodes.length;
  if (!isSingleFile || part.nodes.length <= nodesInRow) return part;
  const nodes = part.nodes
    .toSorted((a, b) => a.x - b.x)
    .map(({ id }, step) => {
      const [row, along] = [Math.floor(step / nodesInRow), step % nodesInRow];
      const column = row % 2 === 0 ? along : nodesInRow - 1 - along;
      return {
        id,
        x: column * pitch.x + nodeSize.width / 2,
        y: row * pitch.y + nodeSize.height / 2,
      };
    });
  const edges = part.edges.map((edge) => {
    const step = nodes.findIndex(({ id }) => id === edge.from);
    const [from, to] = nodes.slice(step, step + 2) as [Point, Point] & typeof nodes;
    return { ...edge, points: [rimOf(from, to), rimOf(to, from)] };
  });
  const height = (Math.ceil(nodes.length / nodesInRow) - 1) * pitch.y + nodeSize.height;
  return { width: nodesInRow * pitch.x - gap.x, height, nodes, edges };
}

function rimOf(node: Point, towards: Point): Point {
  return {
    x: node.x + (Math.sign(towards.x - node.x) * nodeSize.width) / 2,
    y: node.y + (Math.sign(towards.y - node.y) * nodeSize.height) / 2,
  };
}

function pack(parts: Drawing[]): Drawing {
  const rowWidth = Math.max(nodesInRow * pitch.x, ...parts.map(({ width }) => width));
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
