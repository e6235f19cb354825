import type { Task } from "@tasks/core";
import { groupBy } from "../../group-by.js";
import { shortHash } from "../../text.js";
import type { Source, SourceFormat, SourceTask } from "../source.js";
import { type Keyed, type Matches, type MatchKeys, matchBy } from "./match-keys.js";

/** The tasks that earlier imports brought from one source. */
export interface PreviousImport {
  /** The start of their import ids, such as `beads:1f0c9a2e`. */
  prefix: string;
  tasks: Keyed<Task>;
  /** The source's tasks that are certainly among them. */
  matches: Matches;
}

/**
 * Every project has a task 1, so ids alone cannot tell a second import from another project's
 * first. A source continues an earlier import when most of what they could share is the same.
 */
export function findPreviousImport(
  source: Source,
  incoming: Keyed<SourceTask>,
  existing: Keyed<Task>,
): PreviousImport {
  const byId = new Map([...incoming].map((entry) => [entry[1].sourceId, entry]));
  const candidates = groupByImport([source.format], existing).map(([prefix, tasks]) => {
    const ids = new Set([...tasks.values()].map(({ sourceId }) => sourceId));
    const shared = [...ids].map((id) => byId.get(id)).filter((entry) => entry !== undefined);
    const matches =
      source.format === "markdown"
        ? matchBy(["sourceId"], shared, tasks)
        : matchById(shared, tasks);
    // Inserting a task into a numbered plan changes the subject of every later one.
    if (source.format === "markdown" && source.addImpliedEdges) {
      matchBy(["location", "title"], incoming, tasks, matches);
    }
    // An id derived from a subject proves nothing about that subject, so require a large overlap.
    const isContinued = source.hasIds
      ? matches.size > shared.length / 2
      : matches.size >= Math.min(incoming.size, tasks.size) / 2;
    return { prefix, tasks, matches, isContinued };
  });

  // Derived from the content, so that two processes that import one file at once agree on it.
  const content = JSON.stringify(source.tasks.map(({ id, subject }) => [id, subject]));
  const prefix = `${source.format}:${shortHash(content)}`;
  const [best] = candidates
    .filter((candidate) => candidate.isContinued || candidate.prefix === prefix)
    .sort((a, b) => b.matches.size - a.matches.size);
  return best ?? { prefix, tasks: new Map(), matches: new Map() };
}

function matchById(shared: [SourceTask, MatchKeys][], tasks: Keyed<Task>): Matches {
  const matches = matchBy(["sourceId", "subject"], shared, tasks);
  // A creation time identifies a renamed task, unless it is only a date or several tasks share it.
  const distinctlyTimed = [...groupBy(shared, ([{ createdAt }]) => createdAt)].flatMap(
    ([time, entries]) =>
      entries.length === 1 && time && !time.includes("T00:00:00.000") ? entries : [],
  );
  return matchBy(["sourceId", "createdAt"], distinctlyTimed, tasks, matches);
}

/** Groups the tasks that were imported in these formats by the prefix of their import ids. */
export function groupByImport(
  formats: SourceFormat[],
  existing: Keyed<Task>,
): [string, Keyed<Task>][] {
  const pattern = new RegExp(`^(?:${formats.join("|")}):[0-9a-f]{8}(?=:)`);
  const groups = groupBy(existing, ([{ metadata }]) => pattern.exec(`${metadata?.importId}`)?.[0]);
  return [...groups].flatMap(([prefix, entries]) => (prefix ? [[prefix, new Map(entries)]] : []));
}
