import { computed, effect, untracked } from "@preact/signals";
import { buildUrl, get, NetworkError } from "../state/api.js";
import { isFiltered, isSearching, matchingCards, searchedId } from "../state/filters.js";
import { cards, tasks } from "../state/list.js";
import { createQuery } from "../state/query.js";
import { selectedTask, setParams, view, watchParam } from "../state/route.js";
import type { Drawing, LayoutInput } from "./drawing.js";
import {
  buildAdjacency,
  buildSubgraph,
  type Candidate,
  type Edge,
  findNearest,
  findNeighbours,
  maxNodes,
} from "./subgraph.js";

const chainQuery = createQuery(
  () => (view.value === "graph" && cards.value.length > 0 ? "chain" : undefined),
  (path) => get<string[]>(path),
);
const isChainLoaded = computed(() => chainQuery.value !== undefined);

/** The longest remaining chain, from its first task. */
export const chain = computed(() => chainQuery.value?.value ?? []);
export const chainSteps = computed(() => new Map(chain.value.map((id, step) => [id, step])));
export const matchingIds = computed(() => new Set(matchingCards.value.map(({ id }) => id)));
export const adjacency = computed(() => buildAdjacency(tasks.value.items));
export const isPartial = computed(() => cards.value.length > maxNodes);

const drawParam = watchParam("draw");
export const drawsMore = computed(() => drawParam.value === "more");
/** A large graph is drawn about one screenful at a time. */
const nodeCount = computed(() => (drawsMore.value ? maxNodes : 24));

const focusParam = watchParam("focus");

/** The task that the person opened, searched for or moved to. */
export const focusedId = computed(() =>
  tasks.value.items.has(focusParam.value) ? focusParam.value : undefined,
);

// The first match is written to the address once, so later changes to the list do not move it.
effect(() => {
  if (view.value !== "graph" || focusParam.value || isSearching.value) return;
  const match = isFiltered.value ? (searchedId.value ?? matchingCards.value[0]?.id) : undefined;
  const focus = match ?? selectedTask.value;
  if (focus) setParams({ focus });
});

/** Moves to the next match, or with -1 to the previous one. */
export function focusMatch(step: 1 | -1): void {
  const matches = matchingCards.value;
  const position = matches.findIndex(({ id }) => id === focusedId.value);
  const next = matches.at(position < 0 ? 0 : (position + step) % matches.length);
  if (next) setParams({ focus: next.id });
}

/** The task that a large graph is drawn around. With none focused, it follows the work. */
export const centreId = computed(
  () =>
    focusedId.value ??
    chain.value[0] ??
    (cards.value.find(({ stage }) => stage !== "completed") ?? cards.value[0])?.id ??
    "",
);

/** More would push the open ones out of sight. */
const maxCompletedNeighbours = 4;

function isCompleted(id: string): boolean {
  return tasks.value.items.get(id)?.stage === "completed";
}

/** The centre with its blockers and dependents, most important first. They are always drawn, and never dimmed. */
export const centreGroup = computed(() => {
  const neighbours = findNeighbours(
    centreId.value,
    adjacency.value,
    nodeCount.value / 2 - 1,
    getCost,
  );
  const finished = neighbours.filter(isCompleted).slice(0, maxCompletedNeighbours);
  return new Set([centreId.value, ...neighbours.filter((id) => !isCompleted(id)), ...finished]);
});

/** The centre's group comes first. Other matches follow soon, and unrelated tasks fill the rest. */
function listSeeds(count: number): Candidate[] {
  const unfinished = matchingCards.value.filter(({ stage }) => stage !== "completed");
  const others = [...unfinished.slice(0, count), ...matchingCards.value.slice(0, count)];
  const distance = isFiltered.value ? 5 : 1000;
  return [
    ...[...centreGroup.value].map((id, index): Candidate => [id, Math.min(index, 1)]),
    ...others.map(({ id }, index): Candidate => [id, distance * (1 + index / 10)]),
  ];
}

/** Tasks on the chain are preferred, and completed ones are avoided. */
function getCost(id: string): number {
  if (chainSteps.value.has(id)) return 2;
  return isCompleted(id) ? 4 : 3;
}

export function isOnChain({ from, to }: Edge): boolean {
  const step = chainSteps.value.get(from);
  return step !== undefined && chainSteps.value.get(to) === step + 1;
}

/** The chain's edges are preferred, and those from a completed task are avoided. */
function getEdgeCost(edge: Edge): number {
  if (isOnChain(edge)) return 0;
  return isCompleted(edge.from) ? 2 : 1;
}

/** What the person asked to see. The drawn tasks and the camera change only when this does. */
export const viewKey = computed(
  () => `${centreId.value} ${isPartial.value && nodeCount.value} ${isChainLoaded.value}`,
);

const surroundingIds = computed(() => {
  void viewKey.value;
  return untracked(() =>
    findNearest(nodeCount.value, listSeeds(nodeCount.value), adjacency.value, getCost),
  );
});

export const subgraph = computed(() => {
  const { items } = tasks.value;
  const ids = isPartial.value ? [...surroundingIds.value, ...centreGroup.value] : [...items.keys()];
  return buildSubgraph(new Set(ids.filter((id) => items.has(id))), adjacency.value, getEdgeCost);
});

let worker: Worker | undefined;

function layOutInWorker(input: LayoutInput): Promise<Drawing> {
  return new Promise((resolve, reject) => {
    worker ??= new Worker(buildUrl("layout.js"));
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => {
      worker?.terminate();
      worker = undefined;
      // An error event with no message means that the script did not load.
      reject(
        message ? new Error(`The graph could not be laid out: ${message}`) : new NetworkError(),
      );
    };
    worker.postMessage(input);
  });
}

// As JSON, an unchanged input equals the last one, so a change of stage causes no new layout.
const layoutInput = computed(() => {
  if (view.value !== "graph" || !isChainLoaded.value) return undefined;
  const { ids, edges } = subgraph.value;
  return JSON.stringify({ ids, edges });
});

export const layoutQuery = createQuery(
  () => layoutInput.value,
  (json) => layOutInWorker(JSON.parse(json)),
);

export const isLayingOut = computed(
  () => !layoutQuery.value || layoutQuery.value.key !== layoutInput.value,
);
