import type { Socket } from "node:net";
import path from "node:path";
import * as z from "zod/mini";
import { TaskError } from "../errors.js";
import { parse } from "../model/fields.js";
import type { TaskId } from "../model/ids.js";
import type { TaskList } from "../task-list.js";
import { getSocketName, type Request, type Response } from "./protocol.js";
import { TaskPermissions } from "./task-permissions.js";

export interface ServeOptions {
  /** A private folder for the socket, with a path of at most 80 bytes. */
  folder: string;
  /** The tasks that the process works on. */
  taskIds: readonly TaskId[];
}

export interface ListServer {
  /** A process with these variables reaches the list through the socket, by `openTaskList`. */
  variables: Record<string, string>;
  /** Resolves once the calls that have begun are over. */
  close(): Promise<void>;
}

const maxRequestBytes = 16 * 1024 * 1024;
const maxConnections = 32;
const requestSchema = z.object({ method: z.string(), args: z.array(z.unknown()) });

/**
 * Serves the list, under this handle's name, to a process that cannot reach its store. That process
 * is not trusted: it can do only what a task may do.
 */
export async function serveTaskList(list: TaskList, options: ServeOptions): Promise<ListServer> {
  const permissions = new TaskPermissions(options.taskIds);
  const connections = new Set<Socket>();
  const calls = new Set<Promise<unknown>>();

  async function answer(connection: Socket): Promise<Response> {
    const warnings: string[] = [];
    const onWarning = (message: string): void => void warnings.push(message);
    const handle = list.as(list.agent, { oneShot: true, insideRun: true, onWarning });
    try {
      return { value: await permissions.call(handle, await readRequest(connection)), warnings };
    } catch (error) {
      const { message } = error as Error;
      if (!(error instanceof TaskError))
        return { error: { code: "invalid_input", message }, warnings };
      return { error: { code: error.code, message, details: error.details }, warnings };
    } finally {
      await handle.close();
    }
  }

  const { createServer } = process.getBuiltinModule("node:net");
  const server = createServer({ allowHalfOpen: true }, (connection) => {
    connections.add(connection);
    connection.on("error", () => {}).on("close", () => connections.delete(connection));
    const call = answer(connection).then((response) => connection.end(JSON.stringify(response)));
    calls.add(call);
    void call.catch(() => connection.destroy()).finally(() => calls.delete(call));
  });
  server.maxConnections = maxConnections;
  const { dir, list: name, agent, folder } = list.settings;
  const socket = path.join(options.folder, getSocketName(folder));
  await new Promise<void>((resolve, reject) => server.on("error", reject).listen(socket, resolve));
  return {
    variables: {
      TASKS_DIR: dir,
      TASKS_LIST: name,
      TASKS_AGENT: agent,
      TASKS_INSIDE_RUN: "1",
      TASKS_SOCKET: socket,
    },
    async close() {
      server.close();
      for (const connection of connections) connection.destroy();
      await Promise.allSettled(calls);
    },
  };
}

async function readRequest(connection: Socket): Promise<Request> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of connection.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    if (size <= maxRequestBytes) chunks.push(chunk);
  }
  if (size > maxRequestBytes) {
    throw new TaskError("limit_exceeded", "A call from the sandbox can hold at most 16 MB.");
  }
  return parse(requestSchema, JSON.parse(Buffer.concat(chunks).toString()), "request");
}
