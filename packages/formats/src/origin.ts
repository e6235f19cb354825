import type { Task } from "@tasks/core";
import type { Source } from "./read/source.js";
import { shortHash } from "./text.js";

/** Where a source's tasks came from, and those of them that the list already has, by source id. */
export interface Origin {
  name: string;
  tasks: Map<string, Task>;
}

/**
 * Every project has a task 1, so an id alone cannot tell a second import from another project's
 * first. A source continues an earlier import when most of what they could share is the same.
 */
export function originOf(source: Source, existing: Task[]): Origin {
  const origins = earlierOrigins(source, existing);
  let best = { origin: undefined as Origin | undefined, matches: 0 };
  for (const origin of origins.values()) {
    const shared = source.tasks.filter(({ id }) => origin.tasks.has(id));
    const matches = shared.filter(({ id, subject, createdAt }) => {
      const earlier = origin.tasks.get(id);
      return earlier?.subject === subject || (createdAt && createdAt === earlier?.createdAt);
    }).length;
    // An id made from a subject always comes with that subject, so there the overlap must be large.
    const possible = source.hasIds
      ? shared.length
      : Math.min(source.tasks.length, origin.tasks.size);
    if (matches > possible / 2 && matches > best.matches) best = { origin, matches };
  }
  if (best.origin) return best.origin;

  // Named for its content, so that two processes that import one file at once agree.
  const content = JSON.stringify(source.tasks.map(({ id, subject }) => [id, subject]));
  const name = `${source.format}:${shortHash(content)}`;
  return origins.get(name) ?? { name, tasks: new Map() };
}

function earlierOrigins({ format }: Source, existing: Task[]): Map<string, Origin> {
  const importId = new RegExp(`^(${format}:[0-9a-f]{8}):(.*)$`, "s");
  const origins = new Map<string, Origin>();
  for (const task of existing) {
    const [, name, id] = importId.exec(`${task.metadata?.importId}`) ?? [];
    if (name === undefined || id === undefined) continue;
    const origin = origins.get(name) ?? { name, tasks: new Map() };
    origins.set(name, origin);
    origin.tasks.set(id, task);
  }
  return origins;
}
