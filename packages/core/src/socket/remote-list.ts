import { TaskError } from "../errors.js";
import type { InboxOptions } from "../model/inputs.js";
import type { Settings } from "../settings/settings.js";
import { TaskList } from "../task-list.js";
import type { Request, Response } from "./protocol.js";
import { createRefusal } from "./task-permissions.js";

/** A handle whose calls are made by the process that serves `socket`, which decides what it may do. */
export function connectTaskList(
  socket: string,
  settings: Settings,
  warn: (message: string) => void,
): TaskList {
  const forward =
    (method: string) =>
    async (...args: unknown[]): Promise<unknown> => {
      // JSON would turn an argument that was left out into null.
      const given = args.slice(0, args.findLastIndex((each) => each !== undefined) + 1);
      const { value, error, warnings } = await send(socket, { method, args: given });
      for (const warning of warnings) warn(warning);
      if (error) throw new TaskError(error.code, error.message, { details: error.details });
      return value;
    };
  const methods = Object.getOwnPropertyNames(TaskList.prototype).map((name) => [
    name,
    forward(name),
  ]);
  const list: TaskList = Object.assign(Object.fromEntries(methods), {
    settings,
    agent: settings.agent,
    lapseMs: undefined,
    as: () => list,
    close: async () => {},
    hasCompletionHooks: () => false,
    subscribe: () => () => {},
    live() {
      throw createRefusal("watch the list");
    },
    async inbox({ limit, deliver }: InboxOptions = {}) {
      const messages = (await list.peekInbox()).slice(0, limit);
      await deliver?.(messages);
      await list.markRead(messages);
      return messages;
    },
  });
  return list;
}

async function send(socket: string, request: Request): Promise<Response> {
  const connection = process.getBuiltinModule("node:net").connect(socket);
  connection.end(JSON.stringify(request));
  try {
    return JSON.parse(Buffer.concat(await connection.toArray()).toString());
  } catch (cause) {
    const message = "The worker that started this task does not answer. It may have stopped.";
    throw new TaskError("storage_failed", message, { cause });
  }
}
