import { once } from "node:events";
import { createServer, type RequestListener, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import type { TaskList } from "@tasks/core";
import type { Runtime } from "@tasks/runtime";
import { Hono } from "hono";
import { requireAccess, setSecurityHeaders } from "./access.js";
import { BoardError, sendError } from "./errors.js";
import { createPageRoutes } from "./page-files.js";
import { createApiRoutes } from "./routes.js";
import { createCredentials, listDefaultPorts, loadSecret } from "./secrets.js";

export interface BoardOptions {
  /** The list to show. Changes made on the page are recorded under its agent's name. */
  list: TaskList;
  /** Where the list's runs are read and stopped. */
  runtime: Runtime;
  /** 0 is any free port. Default: a free port, and the same one at each start while it is free. */
  port?: number;
}

/** A board that is being served. */
export interface Board {
  /** The page's address. It contains the token, so anyone who has it can use the board until it is closed. */
  url: string;
  /** Stops serving. The list and the runtime stay open. */
  close(): Promise<void>;
}

const loopback = "127.0.0.1";

/** Serves a list's board on loopback, until it is closed. */
export async function startBoard({ list, runtime, port }: BoardOptions): Promise<Board> {
  const secret = await loadSecret(list.settings.dir);
  const server = createServer();
  const boundPort = await listen(
    server,
    port === undefined ? [...listDefaultPorts(secret, list.settings), 0] : [port],
  );
  const credentials = createCredentials(secret, list.settings, boundPort);

  const app = new Hono()
    .use(setSecurityHeaders, requireAccess(credentials))
    .route("/", createPageRoutes(credentials))
    .route("/api", createApiRoutes(list, runtime))
    .notFound(({ req }) => {
      throw new BoardError("not_found", `There is no ${req.method} ${req.path}.`);
    })
    .onError(sendError);
  server.on("request", createRequestListener(app));
  // This loads the list while the browser starts, and keeps it in memory between visits.
  const unsubscribe = list.live().subscribe(() => {});

  return {
    url: `http://${loopback}:${boundPort}/?token=${credentials.token}`,
    close: () =>
      new Promise((resolve) => {
        unsubscribe();
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

/**
 * By default Hono's adapter replaces the global `Request`, which belongs to the host program.
 * Without that, its own request objects cannot be cloned, so the app gets standard ones.
 */
function createRequestListener(app: Hono): RequestListener {
  return getRequestListener(
    ({ url, method, headers, body }) =>
      app.fetch(new Request(url, { method, headers, body, duplex: "half" })),
    { overrideGlobalObjects: false },
  );
}

/** Listens on the first of the ports that is free. */
async function listen(server: Server, [port = 0, ...others]: number[]): Promise<number> {
  if (!Number.isInteger(port) || port < 0 || port > 65_535) {
    throw new BoardError("invalid_input", `The port must be from 0 to 65535, not ${port}.`);
  }
  try {
    await once(server.listen(port, loopback), "listening");
    return (server.address() as AddressInfo).port;
  } catch (cause) {
    if (others.length > 0) return listen(server, others);
    const { code, message } = cause as NodeJS.ErrnoException;
    const reason = code === "EADDRINUSE" ? "another program is using it" : message;
    throw new BoardError(
      "port_unavailable",
      `Cannot serve on port ${port}: ${reason}. Choose another port, or omit it to use a free one.`,
      { cause },
    );
  }
}
