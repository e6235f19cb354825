import type { IncomingMessage, RequestListener } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { isJSONRPCRequest, isLegacyRequest, ProtocolErrorCode } from "@modelcontextprotocol/server";
import { TaskError, type TaskList } from "@tasks/core";
import { createAgent } from "../agent.js";
import type { HttpOptions } from "../options.js";
import { type Access, checkAccess } from "./access.js";
import { AgentRegistry } from "./agent-registry.js";
import { HttpError } from "./http-error.js";
import { serveSession } from "./sessions.js";
import { StatelessHandler } from "./stateless-handler.js";

export const endpointPath = "/mcp";

/** Room for a task of the largest size, escaped. */
const maxRequestBodySize = 4 * 1024 * 1024;

export interface Endpoint {
  listener: RequestListener;
  close(): Promise<void>;
}

/** Checks each request, and routes it to the handler for its protocol version. */
export function createEndpoint(list: TaskList, access: Access, options: HttpOptions): Endpoint {
  const registry = new AgentRegistry(list, options);
  const stateless = new StatelessHandler(
    registry,
    createAgent(list, async () => [], options),
  );

  async function respond(request: Request, ended: Promise<unknown>): Promise<Response> {
    let body: unknown;
    try {
      const { pathname, searchParams } = new URL(request.url);
      if (pathname !== endpointPath) throw new HttpError(404, `The endpoint is ${endpointPath}.`);
      if (request.method === "POST") body = await request.json().catch(throwParseError);
      const name = searchParams.get("agent") ?? request.headers.get("tasks-agent") ?? undefined;
      const incoming = { request, body, name };
      const usesSessions = await isLegacyRequest(request, body);
      return await (usesSessions
        ? serveSession(registry, incoming)
        : stateless.serve(incoming, ended));
    } catch (error) {
      const isBadName =
        error instanceof TaskError && ["invalid_input", "limit_exceeded"].includes(error.code);
      const httpError = isBadName ? new HttpError(400, error.message) : error;
      if (!(httpError instanceof HttpError)) throw error;
      return new Response(httpError.toBody(isJSONRPCRequest(body) ? body.id : null), httpError);
    }
  }

  return {
    listener(request, response) {
      const httpError = checkAccess(request, access) ?? checkBodySize(request);
      if (httpError) {
        response.writeHead(httpError.status, httpError.headers).end(httpError.toBody());
        return;
      }
      const ended = new Promise((resolve) => response.once("close", resolve));
      const handle = toNodeHandler(
        { fetch: (incoming) => respond(incoming, ended) },
        { maxRequestBodySize, onerror: ({ message }) => console.error(`tasks mcp: ${message}`) },
      );
      void handle(request, response);
    },
    async close() {
      await stateless.close();
      await registry.close();
    },
  };
}

/** The SDK would close the connection, so a client that is still sending would never learn why. */
function checkBodySize({ headers }: IncomingMessage): HttpError | undefined {
  if (!(Number(headers["content-length"]) > maxRequestBodySize)) return undefined;
  return new HttpError(413, `A request is at most ${maxRequestBodySize / 2 ** 20} MB.`);
}

function throwParseError({ message }: Error): never {
  const code = ProtocolErrorCode.ParseError;
  throw new HttpError(400, `The body is not JSON: ${message}`, { code });
}
