import { computed } from "@preact/signals";
import type { JSX, TargetedMouseEvent } from "preact";
import type { Card } from "../../protocol.js";
import { tasks } from "../state/list.js";
import type { Point } from "./drawing.js";
import { centre, chosenCentre, links, matchingIds, neighbourhood } from "./graph-state.js";
import { inWaves } from "./waves.js";

const widthToHeight = 20;

const order = computed(() => inWaves([...tasks.value.items.keys()], links.value));
const rows = computed(() => Math.ceil(Math.sqrt(order.value.length / widthToHeight)));

function pointOf(position: number): Point {
  return { x: Math.floor(position / rows.value) + 0.5, y: (position % rows.value) + 0.5 };
}

/** One path for each look, since an element for each of thousands of tasks would be slow. */
const paths = computed(() => {
  const drawn = new Set(neighbourhood.value.ids);
  const byLook = new Map<string, string>();
  for (const [position, id] of order.value.entries()) {
    const emphasis = drawn.has(id) ? "drawn" : matchingIds.value.has(id) ? "" : "unmatched";
    const look = `is-${tasks.value.items.get(id)?.stage} ${emphasis}`;
    const { x, y } = pointOf(position);
    byLook.set(look, `${byLook.get(look) ?? ""}M${x} ${y}h0`);
  }
  return [...byLook];
});

function cardAt({
  currentTarget,
  clientX,
  clientY,
}: TargetedMouseEvent<SVGSVGElement>): Card | undefined {
  const toDots = currentTarget.getScreenCTM()?.inverse();
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(toDots);
  const row = Math.min(Math.max(Math.floor(y), 0), rows.value - 1);
  return tasks.value.items.get(order.value[Math.floor(x) * rows.value + row] ?? "");
}

/** The whole of a list that is too large to draw: a dot for each task, after all it waits for. */
export function Overview(): JSX.Element {
  const here = pointOf(order.value.indexOf(centre.value ?? ""));
  return (
    <div class="overview">
      <span>All tasks, in order of dependency</span>
      {/* The keyboard reaches the same tasks through search and the slider. */}
      <svg
        aria-hidden="true"
        viewBox={`0 0 ${Math.ceil(order.value.length / rows.value)} ${rows.value}`}
        onPointerMove={(event) => {
          const card = cardAt(event);
          event.currentTarget.parentElement?.setAttribute(
            "title",
            card ? `#${card.id} ${card.subject}` : "",
          );
        }}
        onPointerDown={(event) => {
          chosenCentre.value = cardAt(event)?.id ?? chosenCentre.value;
        }}
      >
        {paths.value.map(([look, dots]) => (
          <path key={look} class={look} d={dots} />
        ))}
        <circle cx={here.x} cy={here.y} r={Math.max(0.6, rows.value / 12)} />
      </svg>
    </div>
  );
}
