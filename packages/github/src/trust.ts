import * as z from "zod/mini";
import { ignore } from "./errors.js";
import type { GitHubRepository } from "./repository.js";

export const actorFields = "{ login __typename }";

/** Null for an account that has been deleted. */
export const actorSchema = z.nullable(z.object({ login: z.string(), __typename: z.string() }));

export type Actor = z.infer<typeof actorSchema>;

/** Whether an account is a person with write access, or one of the named bots. */
export type Trust = (actor: Actor) => Promise<boolean>;

/** GraphQL leaves out the suffix that a bot's name has everywhere else. */
export function isNamedBot(login: string, bots: string[] = []): boolean {
  return bots.some((bot) => bot.toLowerCase().replace(/\[bot\]$/, "") === login.toLowerCase());
}

/**
 * Asks once about each person. Make a new one for each read, so that lost access is noticed.
 * GitHub tells only a login with write access who else has it. For any other, `writers` are all that count.
 */
export function createTrust(
  repository: GitHubRepository,
  bots: string[] = [],
  writers?: string[],
): Trust {
  const known = new Map<string, boolean>();
  let isForbidden = false;
  async function hasWriteAccess(login: string): Promise<boolean> {
    if (!writers) return repository.hasWriteAccess(login);
    const answer = isForbidden
      ? undefined
      : await repository.hasWriteAccess(login).catch(ignore("forbidden"));
    isForbidden = answer === undefined;
    return answer ?? writers.includes(login);
  }
  return async (actor) => {
    if (!actor) return false;
    const login = actor.login.toLowerCase();
    if (actor.__typename === "Bot") return isNamedBot(login, bots);
    if (!known.has(login)) known.set(login, await hasWriteAccess(actor.login));
    return known.get(login) === true;
  };
}
