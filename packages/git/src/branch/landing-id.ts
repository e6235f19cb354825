import { createHash } from "node:crypto";
import type { Commit } from "../commits.js";

// Each commit that lands has an id in a trailer, which survives a rebase, a cherry-pick and a squash.

export const trailerKeys = { landing: "Task-Landing", branch: "Task-Branch" } as const;

const idLength = 20;

/** Matches a landing id, and a commit's hash, which is the id of a commit that has no trailer. */
export const idPattern: RegExp = /\b[0-9a-f]{20,64}\b/g;

/** The same for one job and one state of its work, so that a landing is found again after a crash. */
export function createLandingId(nonce: string, head: string): string {
  return createHash("sha256").update(`${nonce} ${head}`).digest("hex").slice(0, idLength);
}

export function getLandingId({ id, trailers }: Commit): string {
  return trailers.get(trailerKeys.landing)?.[0] ?? id;
}

/** The commit's own id, and those of the parents' work that landed inside it. What proves the commit proves them all. */
export function listLandingIds({ id, trailers }: Commit): string[] {
  return trailers.get(trailerKeys.landing) ?? [id];
}

/** Adds the trailers of a landing to a message that ends in a paragraph of trailers. */
export function appendTrailers(message: string, branch: string, ids: string[]): string {
  const landings = ids.map((id) => `${trailerKeys.landing}: ${id}`);
  return [message, `${trailerKeys.branch}: ${branch}`, ...landings].join("\n");
}

/** Shortens the ids that a text quotes. In a commit message they would count as proof. */
export function shortenIds(text: string): string {
  return text.replace(idPattern, (id) => id.slice(0, 12));
}
