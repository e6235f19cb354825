import type { Task } from "@tasks/core";
import { shortHash } from "../../text.js";
import { isRecord } from "../parsers/fields.js";
import type { Source, SourceTask } from "../source.js";
import type { Marked, Marks, Pairs } from "./match-keys.js";
import { pairBy } from "./match-keys.js";

/** The project that a source comes from, and the tasks that earlier imports brought from it. */
export interface Origin {
  name: string;
  tasks: Marked<Task>;
  /** The source's tasks that are among them beyond doubt. */
  pairs: Pairs;
}

export function sourceIdOf({ metadata }: Task): unknown {
  return isRecord(metadata?.importedFrom) ? metadata.importedFrom.id : undefined;
}

/**
 * Every project has a task 1, so an id alone cannot tell a second import from another project's
 * first. A source continues an earlier import when most of what they could share is the same.
 */
export function originOf(
  source: Source,
  incoming: Marked<SourceTask>,
  present: Marked<Task>,
): Origin {
  const byId = new Map([...incoming].map((entry) => [entry[1].sourceId, entry]));
  const origins = [...earlierImports(source, present)].map(([name, tasks]) => {
    const ids = new Set([...tasks.values()].map(({ sourceId }) => sourceId));
    const shared = [...ids].map((id) => byId.get(id)).filter((entry) => entry !== undefined);
    const pairs = certainPairs(source, shared, tasks);
    // An id made from a subject always comes with that subject, so there the overlap must be large.
    const isContinued = source.hasIds
      ? pairs.size > shared.length / 2
      : pairs.size >= Math.min(incoming.size, tasks.size) / 2;
    return { name, tasks, pairs, isContinued };
  });

  // Named for its content, so that two processes that import one file at once agree.
  const content = JSON.stringify(source.tasks.map(({ id, subject }) => [id, subject]));
  const name = `${source.format}:${shortHash(content)}`;
  const [best] = origins
    .filter((origin) => origin.isContinued || origin.name === name)
    .sort((a, b) => b.pairs.size - a.pairs.size);
  return best ?? { name, tasks: new Map(), pairs: new Map() };
}

function certainPairs(source: Source, shared: [SourceTask, Marks][], tasks: Marked<Task>): Pairs {
  if (source.format === "markdown") return pairBy(["sourceId"], shared, tasks);
  const pairs = pairBy(["sourceId", "subject"], shared, tasks);
  // A time of creation tells a task that was renamed. A bare date, or a time that many share, does not.
  const uses = new Map<unknown, number>();
  for (const [{ createdAt }] of shared) uses.set(createdAt, (uses.get(createdAt) ?? 0) + 1);
  const timed = shared.filter(
    ([{ createdAt }]) =>
      uses.get(createdAt) === 1 && createdAt?.includes("T00:00:00.000") === false,
  );
  return pairBy(["sourceId", "createdAt"], timed, tasks, pairs);
}

function earlierImports({ format }: Source, present: Marked<Task>): Map<string, Marked<Task>> {
  const importId = new RegExp(`^${format}:[0-9a-f]{8}(?=:)`);
  const imports = new Map<string, Marked<Task>>();
  for (const [task, marks] of present) {
    const name = importId.exec(`${task.metadata?.importId}`)?.[0];
    if (name) imports.set(name, (imports.get(name) ?? new Map()).set(task, marks));
  }
  return imports;
}
