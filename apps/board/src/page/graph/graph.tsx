import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Problem } from "../parts/action.js";
import { Icon, type IconName } from "../parts/icon.js";
import { useKeptFocus } from "../parts/kept-focus.js";
import { counted, number } from "../parts/words.js";
import { cards } from "../state/list.js";
import { Camera } from "./camera.js";
import {
  centre,
  chain,
  chainSteps,
  chosenCentre,
  drawing,
  drawsMore,
  isLayingOut,
  isPartial,
} from "./graph-state.js";
import { Overview } from "./overview.js";
import { Edges, Node } from "./shapes.js";

function Legend({ drawn }: { drawn: number }): JSX.Element {
  const { length } = chain.value;
  const step = chainSteps.value.get(centre.value ?? "");
  return (
    <div class="legend">
      {length > 0 && (
        <span class="key chain">
          Longest remaining chain <b>{counted(length, "task")}</b>
        </span>
      )}
      {isPartial.value && length > 0 && (
        <label class="along">
          <input
            type="range"
            aria-label="Step along the chain"
            min={1}
            max={length}
            value={(step ?? 0) + 1}
            onInput={({ currentTarget }) => {
              chosenCentre.value = chain.value[currentTarget.valueAsNumber - 1];
            }}
          />
          {step !== undefined && `step ${number(step + 1)}`}
        </label>
      )}
      {isPartial.value ? (
        <span class="extent">
          <b>
            {drawn} of {counted(cards.value.length, "task")}
          </b>
          around #{centre.value}
          <button
            type="button"
            onClick={() => {
              drawsMore.value = !drawsMore.value;
            }}
          >
            {drawsMore.value ? "Draw fewer" : "Draw more"}
          </button>
        </span>
      ) : (
        <>
          <span class="key">Blocks</span>
          {drawing.value?.value?.edges.some(({ isSubtask }) => isSubtask) && (
            <span class="key subtask">Part of</span>
          )}
        </>
      )}
    </div>
  );
}

export function GraphView(): JSX.Element {
  useKeptFocus();
  const frame = useRef<HTMLDivElement>(null);
  const sheet = useRef<HTMLDivElement>(null);
  const camera = useRef<Camera>(undefined);
  const { value: drawn, error } = drawing.value ?? {};
  const middle = drawn?.nodes.find(({ id }) => id === centre.value);

  useLayoutEffect(() => {
    if (frame.current && sheet.current) camera.current = new Camera(frame.current, sheet.current);
    return () => camera.current?.close();
  }, []);

  useLayoutEffect(() => {
    if (drawn && middle) camera.current?.show(drawn, middle, chosenCentre.value !== undefined);
  }, [drawn, middle]);

  const control = (icon: IconName, name: string, act: () => void): JSX.Element => (
    <button type="button" class="square" aria-label={name} title={name} onClick={act}>
      <Icon name={icon} />
    </button>
  );

  return (
    <section class="graph" aria-label="Dependency graph" aria-busy={isLayingOut.value}>
      <Legend drawn={drawn?.nodes.length ?? 0} />
      {isPartial.value && <Overview />}
      <Problem message={error} />
      <div class="frame" ref={frame}>
        <div class="sheet" ref={sheet}>
          {drawn && <Edges {...drawn} />}
          {drawn?.nodes.map((node) => (
            <Node
              key={node.id}
              {...node}
              isTabStop={node === (middle ?? drawn.nodes[0])}
              onFocus={(at) => camera.current?.reveal(at)}
            />
          ))}
        </div>
      </div>
      {isLayingOut.value && <p class="laying-out">Laying out…</p>}
      <div class="zoom">
        {control("plus", "Zoom in", () => camera.current?.zoomBy(1.25))}
        {control("minus", "Zoom out", () => camera.current?.zoomBy(0.8))}
        {control("fit", "Fit the drawing", () => camera.current?.fit())}
      </div>
    </section>
  );
}
