import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { TaskList } from "@tasks/core";
import type { Runtime } from "@tasks/runtime";
import { admit, securityHeaders } from "./access.js";
import { sendJson, sendText } from "./bodies.js";
import { BoardError, describeFailure } from "./errors.js";
import { LiveRuns } from "./live-runs.js";
import { pageFiles } from "./page.js";
import { routes } from "./routes.js";

export interface BoardOptions {
  /** The list to show. What a person does on the page is done as its agent. */
  list: TaskList;
  /** Where the list's runs are read and stopped. */
  runtime: Runtime;
  /** Default: any free port, as with 0. */
  port?: number;
}

/** A board that is being served. */
export interface Board {
  /** The page's address. It carries the token, so whoever has it can use the board. */
  url: string;
  /** Stops serving. The list and the runtime stay open. */
  close(): Promise<void>;
}

const loopback = "127.0.0.1";

/** Serves a list's board on loopback, until it is closed. */
export async function startBoard({ list, runtime, port = 0 }: BoardOptions): Promise<Board> {
  const token = randomBytes(24).toString("hex");
  const files = pageFiles(token);
  const runs = new LiveRuns(runtime);

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { pathname, searchParams: query } = admit(request, token);
    const file = request.method === "GET" && files.get(pathname);
    if (file) return sendText(response, 200, file.type, file.text);
    const parts = pathname.split("/");
    const id = parts[3] ?? "";
    const route = routes[`${request.method} ${id ? parts.with(3, ":id").join("/") : pathname}`];
    if (!route) throw new BoardError("not_found", `There is no ${request.method} ${pathname}.`);
    const value = await route({ list, runtime, runs, request, response, query, id });
    if (!response.headersSent) sendJson(response, 200, value);
  }

  const server = createServer((request, response) => {
    response.setHeaders(securityHeaders);
    answer(request, response).catch((error) => refuse(request, response, error));
  });
  await listen(server, port);
  // The list is read while the browser starts, and stays in memory between visits.
  const unsubscribe = list.live().subscribe(() => {});

  return {
    url: `http://${loopback}:${(server.address() as AddressInfo).port}/?token=${token}`,
    close: () =>
      new Promise((resolve) => {
        unsubscribe();
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

async function listen(server: Server, port: number): Promise<void> {
  if (!Number.isInteger(port) || port < 0 || port > 65_535) {
    throw new BoardError("invalid_input", `The port must be from 0 to 65535, not ${port}.`);
  }
  try {
    await once(server.listen(port, loopback), "listening");
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const why = code === "EADDRINUSE" ? "another program is using it" : message;
    throw new BoardError(
      "port_unavailable",
      `Cannot serve on port ${port}: ${why}. Name another, or none for any free one.`,
      { cause },
    );
  }
}

function refuse(request: IncomingMessage, response: ServerResponse, error: unknown): void {
  const { status, code, message } = describeFailure(error);
  // The rest of a refused body is thrown away, so that its sender gets to read the answer.
  request.resume();
  if (response.headersSent) response.destroy();
  else if (request.headers.accept?.includes("text/html"))
    sendText(response, status, "text/plain", message);
  else sendJson(response, status, { error: { code, message } });
}
