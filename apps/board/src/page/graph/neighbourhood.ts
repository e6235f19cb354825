import type { Card } from "../../protocol.js";

/** From a blocker to what it blocks, or from a subtask to its parent. */
export interface Arrow {
  from: string;
  to: string;
  isSubtask: boolean;
}

export interface Neighbourhood {
  ids: string[];
  arrows: Arrow[];
  /** For each task, how many of the arrows into and out of it are not drawn. */
  hidden: Map<string, { before: number; after: number }>;
}

export interface Links {
  into: Map<string, Arrow[]>;
  outOf: Map<string, Arrow[]>;
}

/** Up to this many tasks are drawn whole. More are neither readable nor quick to lay out. */
export const mostDrawnWhole = 100;
const mostArrows = 240;

export function linksOf(cards: ReadonlyMap<string, Card>): Links {
  const links: Links = { into: new Map(), outOf: new Map() };
  function add(from: string, to: string, isSubtask: boolean): void {
    if (!cards.has(from) || !cards.has(to)) return;
    const arrow = { from, to, isSubtask };
    links.into.get(to)?.push(arrow) ?? links.into.set(to, [arrow]);
    links.outOf.get(from)?.push(arrow) ?? links.outOf.set(from, [arrow]);
  }
  for (const { id, blockedBy = [], parent } of cards.values()) {
    for (const blocker of blockedBy) add(blocker, id, false);
    if (parent) add(id, parent, true);
  }
  return links;
}

/** A task, and how far it is from what the reader wants to see. */
export type Candidate = [id: string, distance: number];

/**
 * The tasks nearest to some seeds, where `stepTo` is the length of a step to a task. A step
 * against the arrows is longer, since what comes next matters more than what came before.
 * No task fills more than a quarter of the room with its neighbours on one side.
 */
export function nearest(
  room: number,
  seeds: Candidate[],
  links: Links,
  stepTo: (id: string) => number,
): Set<string> {
  const chosen = new Set<string>();
  const nearestFirst = (some: Candidate[]): Candidate[] =>
    some.filter(([id]) => !chosen.has(id)).sort((a, b) => a[1] - b[1]);
  let frontier = nearestFirst(seeds);
  for (let next = frontier[0]; next && chosen.size < room; next = frontier[0]) {
    const [id, distance] = next;
    chosen.add(id);
    const after = links.outOf.get(id)?.map(({ to }): Candidate => [to, distance + stepTo(to)]);
    const before = links.into
      .get(id)
      ?.map(({ from }): Candidate => [from, distance + stepTo(from) + 1]);
    const neighbours = [after, before].flatMap((side = []) =>
      nearestFirst(side).slice(0, room / 4),
    );
    frontier = nearestFirst([...frontier, ...neighbours]);
  }
  return chosen;
}

/** The arrows among some tasks. In a thicket, each task keeps those from its newest blockers. */
export function neighbourhoodOf(chosen: ReadonlySet<string>, links: Links): Neighbourhood {
  const ids = [...chosen].sort((a, b) => Number(a) - Number(b));
  const incoming = ids.map(
    (id) => links.into.get(id)?.filter(({ from }) => chosen.has(from)) ?? [],
  );
  const share =
    incoming.flat().length > mostArrows ? Math.floor(mostArrows / ids.length) : mostArrows;
  const arrows = incoming.flatMap((some) =>
    some.sort((a, b) => Number(a.from) - Number(b.from)).slice(-share),
  );
  const drawn = new Set(arrows);
  const countHidden = (all: Arrow[] = []): number =>
    all.filter((arrow) => !drawn.has(arrow)).length;
  const hidden = new Map(
    ids.map((id) => [
      id,
      { before: countHidden(links.into.get(id)), after: countHidden(links.outOf.get(id)) },
    ]),
  );
  return { ids, arrows, hidden };
}
