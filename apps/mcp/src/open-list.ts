import { generateAgentName, openTaskList, type Settings, type TaskList } from "@tasks/core";
import { storeFor } from "@tasks/postgres";
import type { ServerOptions } from "./options.js";
import { dreamOfList } from "./runs.js";

/** The one place where the server opens its list. */
export async function openList(
  options: ServerOptions,
  onWarning: (message: string) => void,
): Promise<TaskList> {
  const { dir, list: name, agent, databaseUrl, cwd, env = process.env } = options;
  const store = options.store ?? ((settings: Settings) => storeFor(settings, env));
  const sessionId = options.sessionList
    ? env.CLAUDE_CODE_SESSION_ID || generateAgentName("session")
    : undefined;
  const settings = { dir, list: name, agent, databaseUrl, cwd, env, sessionId };
  const list = await openTaskList({ ...settings, store, onWarning });
  // A session's list is archived when its live view folds, which takes a subscriber.
  if (list.settings.source === "session") list.live().subscribe(() => {});
  dreamOfList(list);
  return list;
}
