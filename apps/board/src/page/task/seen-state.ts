import type { Expectation } from "@tasks/core";
import { useState } from "preact/hooks";
import { NetworkError, post } from "../state/api.js";

export type GuardedPost = (path: string, body?: object) => Promise<void>;

/**
 * Returns a function that posts an action along with the state in which it was first offered, which
 * is `current` while the action applies. The page updates live, so the person may not have noticed
 * a later state. The server then refuses and says what changed, and a second try uses the new state.
 *
 * Call it from a component that outlives the action's button.
 */
export function useGuardedPost(current: Expectation | undefined): GuardedPost {
  const [seen, setSeen] = useState({ state: current, wasUsed: false });
  const hasChanged = JSON.stringify(current) !== JSON.stringify(seen.state);
  if (hasChanged && (seen.wasUsed || !seen.state)) setSeen({ state: current, wasUsed: false });
  return async (path, body) => {
    try {
      await post(path, { ...body, expect: seen.state });
      setSeen({ ...seen, wasUsed: true });
    } catch (error) {
      if (!(error instanceof NetworkError)) setSeen({ ...seen, wasUsed: true });
      throw error;
    }
  };
}
