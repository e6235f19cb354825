import type { JSX } from "preact";
import { Agent } from "../components/badges.js";
import { formatCount, formatNumber } from "../components/format.js";
import { Icon } from "../components/icon.js";
import { tasks } from "../state/list.js";
import { linkToTask, selectedTask } from "../state/route.js";
import { getDisplayState, stateNames } from "../state/stages.js";
import { describeBlock } from "../task/describe-block.js";
import { type Drawing, nodeSize, type Point } from "./drawing.js";
import {
  centreGroup,
  chainSteps,
  focusedId,
  isOnChain,
  matchingIds,
  subgraph,
} from "./graph-state.js";

function buildCurve(points: Point[]): string {
  return points
    .map(({ x, y }, position) => {
      const last = points[position - 1];
      if (!last) return `M${x} ${y}`;
      const middle = (last.x + x) / 2;
      return last.x === x ? `V${y}` : `C${middle} ${last.y} ${middle} ${y} ${x} ${y}`;
    })
    .join("");
}

const edgeStyles = ["resolved", "open", "chain", "selected"] as const;

function getEdgeStyle(edge: Drawing["edges"][number]): (typeof edgeStyles)[number] {
  const { from, to } = edge;
  if (isOnChain(edge)) return "chain";
  if (selectedTask.value === from || selectedTask.value === to) return "selected";
  return tasks.value.items.get(from)?.stage === "completed" ? "resolved" : "open";
}

export function Edges({ edges, width, height }: Drawing): JSX.Element {
  return (
    <svg class="edges" width={width} height={height} aria-hidden="true">
      {edgeStyles.map((style) => (
        <g key={style} class={style} marker-end={`url(#${style})`}>
          <marker
            id={style}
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
            .filter((edge) => getEdgeStyle(edge) === style)
            .map(({ from, to, kind, points }) => (
              <path key={`${from} ${to} ${kind}`} class={kind} d={buildCurve(points)} />
            ))}
        </g>
      ))}
    </svg>
  );
}

function HiddenCount({ side, count = 0 }: { side: string; count?: number }): JSX.Element | null {
  if (count === 0) return null;
  return (
    <span
      class={`hidden-links ${side}`}
      title={`${formatCount(count, "more task")} ${side} this one`}
    >
      +{formatNumber(count)}
      <span class="sr-only"> not drawn {side} it</span>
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
  const isChainStep = chainSteps.value.has(id);
  const isFocused = focusedId.value === id;
  const isRelevant = matchingIds.value.has(id) || (focusedId.value && centreGroup.value.has(id));
  const state = getDisplayState(card);
  const classes = [isChainStep && "on-chain", isFocused && "focused", !isRelevant && "unmatched"];
  const hidden = subgraph.value.hidden.get(id);
  return (
    <a
      class={`node is-${state} ${classes.filter(Boolean).join(" ")}`}
      style={`left:${x - width / 2}px;top:${y - height / 2}px;width:${width}px;height:${height}px`}
      href={linkToTask(id)}
      title={card.subject}
      data-id={id}
      draggable={false}
      tabIndex={isTabStop ? 0 : -1}
      aria-current={selectedTask.value === id}
      onFocus={({ currentTarget }) => currentTarget.matches(":focus-visible") && onFocus({ x, y })}
    >
      <span class="card-top">
        <Icon name={state} />
        <span class="id">#{id}</span>
        {card.owner && card.stage !== "completed" && <Agent name={card.owner} />}
      </span>
      <span class="subject">{card.subject}</span>
      <span class="sr-only">
        {stateNames[state]}
        {card.stage === "blocked" && `. ${describeBlock(card) ?? ""}`}
        {isChainStep && ", on the longest chain"}
      </span>
      <HiddenCount side="before" count={hidden?.before} />
      <HiddenCount side="after" count={hidden?.after} />
    </a>
  );
}
