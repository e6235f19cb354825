import { computed } from "@preact/signals";
import type { JSX, TargetedMouseEvent } from "preact";
import type { Card } from "../../protocol.js";
import { tasks } from "../state/list.js";
import { setParams } from "../state/route.js";
import { getDisplayState } from "../state/stages.js";
import type { Point } from "./drawing.js";
import { adjacency, centreId, matchingIds, subgraph } from "./graph-state.js";
import { sortTopologically } from "./topological-sort.js";

const aspectRatio = 20;

const order = computed(() => sortTopologically([...tasks.value.items.keys()], adjacency.value));
const rows = computed(() => Math.ceil(Math.sqrt(order.value.length / aspectRatio)));

function getPoint(position: number): Point {
  return { x: Math.floor(position / rows.value) + 0.5, y: (position % rows.value) + 0.5 };
}

/** One path for each colour, since an element for each of thousands of tasks would be slow. */
const paths = computed(() => {
  const drawn = new Set(subgraph.value.ids);
  const byClass = new Map<string, string>();
  for (const [position, id] of order.value.entries()) {
    const card = tasks.value.items.get(id);
    const emphasis = drawn.has(id) ? "drawn" : matchingIds.value.has(id) ? "" : "unmatched";
    const className = `is-${card && getDisplayState(card)} ${emphasis}`;
    const { x, y } = getPoint(position);
    byClass.set(className, `${byClass.get(className) ?? ""}M${x} ${y}h0`);
  }
  return [...byClass];
});

function findCardAt({
  currentTarget,
  clientX,
  clientY,
}: TargetedMouseEvent<SVGSVGElement>): Card | undefined {
  const toDots = currentTarget.getScreenCTM()?.inverse();
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(toDots);
  const row = Math.min(Math.max(Math.floor(y), 0), rows.value - 1);
  return tasks.value.items.get(order.value[Math.floor(x) * rows.value + row] ?? "");
}

/** Shows all of a list that is too large to draw, as one dot for each task. */
export function Minimap(): JSX.Element {
  const here = getPoint(order.value.indexOf(centreId.value));
  return (
    <div class="minimap">
      <span>All tasks, in order of dependency</span>
      {/* The keyboard reaches the same tasks through search and the slider. */}
      <svg
        aria-hidden="true"
        viewBox={`0 0 ${Math.ceil(order.value.length / rows.value)} ${rows.value}`}
        onPointerMove={(event) => {
          const card = findCardAt(event);
          event.currentTarget.parentElement?.setAttribute(
            "title",
            card ? `#${card.id} ${card.subject}` : "",
          );
        }}
        onPointerDown={(event) => {
          const card = findCardAt(event);
          if (card) setParams({ focus: card.id });
        }}
      >
        {paths.value.map(([className, dots]) => (
          <path key={className} class={className} d={dots} />
        ))}
        <circle cx={here.x} cy={here.y} r={Math.max(0.6, rows.value / 12)} />
      </svg>
    </div>
  );
}
