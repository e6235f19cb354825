import type { JSX } from "preact";
import { Agent } from "../parts/badges.js";
import { Icon } from "../parts/icon.js";
import { counted, number, someIds } from "../parts/words.js";
import { tasks } from "../state/list.js";
import { linkTo, selectedTask } from "../state/place.js";
import { stageNames } from "../state/stages.js";
import { type Drawing, nodeSize, type Point } from "./drawing.js";
import { chainSteps, matchingIds, neighbourhood } from "./graph-state.js";

function curveThrough(points: Point[]): string {
  return points
    .map(({ x, y }, position) => {
      const last = points[position - 1];
      if (!last) return `M${x} ${y}`;
      const middle = (last.x + x) / 2;
      return last.x === x ? `V${y}` : `C${middle} ${last.y} ${middle} ${y} ${x} ${y}`;
    })
    .join("");
}

const edgeKinds = ["met", "open", "chain", "selected"] as const;

function kindOf({ from, to }: Drawing["edges"][number]): (typeof edgeKinds)[number] {
  const step = chainSteps.value.get(from);
  if (step !== undefined && chainSteps.value.get(to) === step + 1) return "chain";
  if (selectedTask.value === from || selectedTask.value === to) return "selected";
  return tasks.value.items.get(from)?.stage === "completed" ? "met" : "open";
}

export function Edges({ edges, width, height }: Drawing): JSX.Element {
  return (
    <svg class="edges" width={width} height={height} aria-hidden="true">
      {edgeKinds.map((kind) => (
        <g key={kind} class={kind} marker-end={`url(#${kind})`}>
          <marker
            id={kind}
            refX="7"
            refY="4"
            markerWidth="8"
            markerHeight="8"
            markerUnits="userSpaceOnUse"
            orient="auto"
          >
            <polygon points="0,0 8,4 0,8" />
          </marker>
          {edges
            .filter((edge) => kindOf(edge) === kind)
            .map(({ from, to, isSubtask, points }) => (
              <path
                key={`${from} ${to} ${isSubtask}`}
                class={isSubtask ? "subtask" : ""}
                d={curveThrough(points)}
              />
            ))}
        </g>
      ))}
    </svg>
  );
}

function Hidden({ side, count = 0 }: { side: string; count?: number }): JSX.Element | null {
  if (count === 0) return null;
  return (
    <span class={`hidden-links ${side}`} title={`${counted(count, "more task")} ${side} this one`}>
      +{number(count)}
      <span class="spoken"> not drawn {side} it</span>
    </span>
  );
}

interface NodeProps extends Point {
  id: string;
  isTabStop: boolean;
  onFocus: (node: Point) => void;
}

export function Node({ id, x, y, isTabStop, onFocus }: NodeProps): JSX.Element | null {
  const card = tasks.value.items.get(id);
  if (!card) return null;
  const { width, height } = nodeSize;
  const isOnChain = chainSteps.value.has(id);
  const hidden = neighbourhood.value.hidden.get(id);
  return (
    <a
      class={`node is-${card.stage}${isOnChain ? " on-chain" : ""}${matchingIds.value.has(id) ? "" : " unmatched"}`}
      style={`left:${x - width / 2}px;top:${y - height / 2}px;width:${width}px;height:${height}px`}
      href={linkTo("graph", id)}
      title={card.subject}
      data-id={id}
      draggable={false}
      tabIndex={isTabStop ? 0 : -1}
      aria-current={selectedTask.value === id}
      onFocus={({ currentTarget }) => currentTarget.matches(":focus-visible") && onFocus({ x, y })}
    >
      <span class="card-top">
        <Icon name={card.stage} />
        <span class="id">#{id}</span>
        {card.owner && card.stage !== "completed" && <Agent name={card.owner} />}
      </span>
      <span class="subject">{card.subject}</span>
      <span class="spoken">
        {stageNames[card.stage]}
        {card.openBlockers && `, waits for ${someIds(card.openBlockers)}`}
        {isOnChain && ", on the longest chain"}
      </span>
      <Hidden side="before" count={hidden?.before} />
      <Hidden side="after" count={hidden?.after} />
    </a>
  );
}
