import { generateAgentName, openTaskList, type Settings, type TaskList } from "@tasks/core";
import { storeFor } from "@tasks/postgres";
import type { ServerOptions } from "./options.js";
import { scheduleDigest } from "./runs.js";

/** Opens the list that the server serves. */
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
  const list = await openTaskList({ ...settings, store, onWarning, asAgent: true });
  // A finished session list is archived by its live view, which runs only while subscribed to.
  if (list.settings.source === "session") list.live().subscribe(() => {});
  scheduleDigest(list);
  return list;
}
