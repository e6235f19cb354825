import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { ErrorMessage } from "../components/action.js";
import { usePreservedFocus } from "../components/focus.js";
import { formatCount, formatNumber } from "../components/format.js";
import { IconButton } from "../components/icon.js";
import { cards } from "../state/list.js";
import { setParams } from "../state/route.js";
import { Camera } from "./camera.js";
import {
  centreGroup,
  centreId,
  chain,
  chainSteps,
  drawsMore,
  focusedId,
  isLayingOut,
  isPartial,
  layoutQuery,
  viewKey,
} from "./graph-state.js";
import { Minimap } from "./minimap.js";
import { Edges, Node } from "./shapes.js";

function Legend({ drawn }: { drawn: number }): JSX.Element {
  const { length } = chain.value;
  const kinds = new Set(layoutQuery.value?.value?.edges.map(({ kind }) => kind));
  const step = chainSteps.value.get(centreId.value);
  return (
    <div class="legend">
      {length > 0 && (
        <span class="key chain">
          Longest remaining chain <b>{formatCount(length, "task")}</b>
        </span>
      )}
      {isPartial.value && length > 0 && (
        <label class="chain-slider">
          <input
            type="range"
            aria-label="Step along the chain"
            min={1}
            max={length}
            value={(step ?? 0) + 1}
            onInput={({ currentTarget }) =>
              setParams({ focus: chain.value[currentTarget.valueAsNumber - 1] })
            }
          />
          {step !== undefined && `step ${formatNumber(step + 1)}`}
        </label>
      )}
      {isPartial.value ? (
        <span class="node-count">
          <b>
            {drawn} of {formatCount(cards.value.length, "task")}
          </b>
          around #{centreId.value}
          <button type="button" onClick={() => setParams({ draw: drawsMore.value ? "" : "more" })}>
            {drawsMore.value ? "Draw fewer" : "Draw more"}
          </button>
        </span>
      ) : (
        <>
          <span class="key">Blocks</span>
          {kinds.has("inherited") && <span class="key inherited">Blocks through a parent</span>}
          {kinds.has("subtask") && <span class="key subtask">Part of</span>}
        </>
      )}
    </div>
  );
}

export function GraphView(): JSX.Element {
  usePreservedFocus();
  const viewport = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLDivElement>(null);
  const camera = useRef<Camera>(undefined);
  const { value: drawn, error } = layoutQuery.value ?? {};
  const centre = drawn?.nodes.find(({ id }) => id === centreId.value);

  useLayoutEffect(() => {
    if (viewport.current && canvas.current)
      camera.current = new Camera(viewport.current, canvas.current);
    return () => camera.current?.close();
  }, []);

  const [key, isCurrent] = [viewKey.value, !isLayingOut.value];
  const shownKey = useRef("");
  useLayoutEffect(() => {
    if (!drawn || !centre || !isCurrent) return;
    const group = [...centreGroup.value].flatMap((id) =>
      drawn.nodes.filter((node) => node.id === id),
    );
    const scene = { size: drawn, centre, group };
    if (!focusedId.value) camera.current?.follow(scene);
    else if (key === shownKey.current) camera.current?.anchor(scene);
    else camera.current?.show(scene);
    shownKey.current = key;
  }, [drawn, centre, key, isCurrent]);

  return (
    <section class="graph" aria-label="Dependency graph" aria-busy={isLayingOut.value}>
      <Legend drawn={drawn?.nodes.length ?? 0} />
      {isPartial.value && <Minimap />}
      <ErrorMessage message={error} />
      <div class="viewport" ref={viewport}>
        <div class="canvas" ref={canvas}>
          {drawn && <Edges {...drawn} />}
          {drawn?.nodes.map((node) => (
            <Node
              key={node.id}
              {...node}
              isTabStop={node === (centre ?? drawn.nodes[0])}
              onFocus={(at) => camera.current?.reveal(at)}
            />
          ))}
        </div>
      </div>
      {isLayingOut.value && <p class="laying-out">Laying out…</p>}
      <div class="zoom">
        <IconButton
          icon="plus"
          label="Zoom in"
          isOutlined
          onClick={() => camera.current?.zoomBy(1.25)}
        />
        <IconButton
          icon="minus"
          label="Zoom out"
          isOutlined
          onClick={() => camera.current?.zoomBy(0.8)}
        />
        <IconButton
          icon="fit"
          label="Fit the drawing"
          isOutlined
          onClick={() => camera.current?.fitAll()}
        />
      </div>
    </section>
  );
}
