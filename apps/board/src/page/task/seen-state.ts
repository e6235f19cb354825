import { useState } from "preact/hooks";
import type { SeenFields } from "../../requests.js";
import { NetworkError, post } from "../state/api.js";

/**
 * Returns a function that posts an action along with the task's state as the person first saw it.
 * The page updates live, so the current state may be one that they have not noticed. The server
 * then refuses and says what changed, and a second try uses the current state.
 */
export function useGuardedPost(
  current: SeenFields,
): (path: string, body?: object) => Promise<void> {
  const [seen, setSeen] = useState<SeenFields | undefined>(current);
  if (!seen) setSeen(current);
  return async (path, body) => {
    try {
      await post(path, { ...body, seen: seen ?? current });
      setSeen(undefined);
    } catch (error) {
      if (!(error instanceof NetworkError)) setSeen(undefined);
      throw error;
    }
  };
}
