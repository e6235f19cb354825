import { computed, effect, signal } from "@preact/signals";
import { keepAsking } from "../state/asking.js";
import { isFiltered, matching } from "../state/filters.js";
import { cards, tasks } from "../state/list.js";
import { selectedTask, view } from "../state/place.js";
import { addressOf, get } from "../state/server.js";
import type { Drawing, Outline } from "./drawing.js";
import {
  type Candidate,
  linksOf,
  mostDrawnWhole,
  nearest,
  neighbourhoodOf,
} from "./neighbourhood.js";

const chainAnswer = keepAsking(
  () => (view.value === "graph" && cards.value.length > 0 ? "chain" : undefined),
  (path) => get<string[]>(path),
);

/** The longest remaining chain, from its first task. */
export const chain = computed(() => chainAnswer.value?.value ?? []);
export const chainSteps = computed(() => new Map(chain.value.map((id, step) => [id, step])));
export const matchingIds = computed(() => new Set(matching.value.map(({ id }) => id)));
export const isPartial = computed(() => cards.value.length > mostDrawnWhole);

/** A part of a large graph is about a screenful, unless the reader asks for more. */
export const drawsMore = signal(false);
const room = computed(() => (drawsMore.value ? mostDrawnWhole : 24));

/** The task that was last opened, or moved to along the chain. */
export const chosenCentre = signal<string | undefined>(undefined);
effect(() => {
  if (selectedTask.value) chosenCentre.value = selectedTask.value;
});

// A change of filter moves the drawing to what matches.
const firstMatch = computed(() => (isFiltered.value ? matching.value[0]?.id : undefined));
effect(() => {
  if (firstMatch.value) chosenCentre.value = firstMatch.value;
});

/** The task that a large graph is drawn around. Left alone, it follows the work. */
export const centre = computed(() => {
  const chosen = chosenCentre.value;
  if (chosen && tasks.value.items.has(chosen)) return chosen;
  return (
    chain.value[0] ?? (cards.value.find(({ stage }) => stage !== "completed") ?? cards.value[0])?.id
  );
});

/** The centre, and then other tasks: soon if they match a filter, and else only to fill the room. */
function seeds(): Candidate[] {
  const unfinished = matching.value.filter(({ stage }) => stage !== "completed");
  const others = [...unfinished.slice(0, room.value), ...matching.value.slice(0, room.value)];
  const distance = isFiltered.value ? 4 : 1000;
  return [
    [centre.value ?? "", 0],
    ...others.map(({ id }, position): Candidate => [id, distance * (1 + position / 10)]),
  ];
}

export const links = computed(() => linksOf(tasks.value.items));

export const neighbourhood = computed(() => {
  const { items } = tasks.value;
  if (!isPartial.value) return neighbourhoodOf(new Set(items.keys()), links.value);
  const steps = chainSteps.value;
  const stepTo = (id: string): number =>
    steps.has(id) ? 2 : items.get(id)?.stage === "completed" ? 4 : 3;
  return neighbourhoodOf(nearest(room.value, seeds(), links.value, stepTo), links.value);
});

let worker: Worker | undefined;

function layOut(outline: Outline): Promise<Drawing> {
  return new Promise((resolve, reject) => {
    worker ??= new Worker(addressOf("layout.js"));
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message = "its script did not load" }) => {
      worker?.terminate();
      worker = undefined;
      reject(new Error(`The graph could not be laid out: ${message}`));
    };
    worker.postMessage(outline);
  });
}

// As text, an outline that has not changed is equal to the last, so a change of stage moves nothing.
const outline = computed(() => {
  if (view.value !== "graph" || !chainAnswer.value) return undefined;
  const { ids, arrows } = neighbourhood.value;
  return JSON.stringify({ ids, arrows });
});

export const drawing = keepAsking(
  () => outline.value,
  (text) => layOut(JSON.parse(text)),
);

export const isLayingOut = computed(() => !drawing.value || drawing.value.key !== outline.value);
