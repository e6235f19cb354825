import { distance } from "fastest-levenshtein";
import type { Session } from "./session.js";

const recentEntries = 1000;

/** Warns if a task was assigned to an unknown name that is close to a known agent's. */
export async function warnOfMistypedOwners(
  session: Session,
  owners: (string | undefined)[],
): Promise<void> {
  const { caller, checkedOwners } = session;
  const unchecked = owners.flatMap((owner) => {
    if (!owner || owner === caller.agent || checkedOwners.has(owner)) return [];
    checkedOwners.add(owner);
    return owner;
  });
  if (unchecked.length === 0) return;
  const warn = async (): Promise<void> => {
    const { entries } = await session.store.history({ limit: recentEntries });
    const known = new Set(entries.map(({ agent }) => agent));
    for (const owner of unchecked.filter((name) => !known.has(name))) {
      const match = [...known].find((agent) => isNearMatch(owner, agent));
      if (match)
        session.warn(
          `No agent named "${owner}" has used this list recently. Did you mean "${match}"?`,
        );
    }
  };
  await session.afterCommit("check the owner's name", warn());
}

function isNearMatch(name: string, other: string): boolean {
  // worker, worker-1 and worker-2 are different agents, not typos.
  if (name.replace(/[-_]?\d+/g, "") === other.replace(/[-_]?\d+/g, "")) return false;
  return distance(name.toLowerCase(), other.toLowerCase()) <= (name.length < 5 ? 1 : 2);
}
