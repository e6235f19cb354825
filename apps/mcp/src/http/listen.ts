import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { printable, TaskError } from "@tasks/core";
import { openList } from "../open-list.js";
import type { HttpOptions, HttpServer } from "../options.js";
import { listHostnames, toUrlHost } from "./access.js";
import { createEndpoint, endpointPath } from "./endpoint.js";

export async function listen(options: HttpOptions): Promise<HttpServer> {
  const { port, host = "127.0.0.1", allowedHosts = [], env = process.env, leaseMs = 1 } = options;
  const givenToken = options.token ?? (env.TASKS_MCP_TOKEN || undefined);
  const token = givenToken?.trim() ?? randomBytes(24).toString("base64url");
  if (!/^[!-~]+$/.test(token)) throw invalid("The token must be ASCII text with no spaces.");
  if (!(leaseMs > 0)) throw invalid("The lease must be more than 0.");
  const access = { token, hostnames: listHostnames(host, allowedHosts) };

  const list = await openList(options, (warning) => console.error(printable(warning)));
  const endpoint = createEndpoint(list, access, options);
  const server = createServer(endpoint.listener).listen(port, host);
  await once(server, "listening").catch(async (error: NodeJS.ErrnoException) => {
    await list.close();
    if (error.code !== "EADDRINUSE") throw error;
    const message = `Port ${port} is in use. Choose another, or 0 for any free one.`;
    throw Object.assign(new Error(message), { code: "port_unavailable" });
  });

  const closed = once(server, "close").then(() => list.close());
  return {
    url: `http://${toUrlHost(host)}:${(server.address() as AddressInfo).port}${endpointPath}`,
    generatedToken: givenToken === undefined ? token : undefined,
    closed,
    async close() {
      await endpoint.close();
      server.close();
      server.closeAllConnections();
      await closed;
    },
  };
}

function invalid(message: string): TaskError {
  return new TaskError("invalid_input", message);
}
