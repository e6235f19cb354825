import type { IncomingMessage, RequestListener } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { isJSONRPCRequest, isLegacyRequest, ProtocolErrorCode } from "@modelcontextprotocol/server";
import { TaskError, type TaskList } from "@tasks/core";
import { createAgent } from "../agent.js";
import type { HttpOptions } from "../options.js";
import { type Access, refusalOf } from "./access.js";
import { NamedRequests } from "./named-requests.js";
import { Refusal } from "./refusal.js";
import { Roster } from "./roster.js";
import { serveSession } from "./sessions.js";

export const endpointPath = "/mcp";

/** Room for a task of the largest size, escaped. */
const maxRequestBodySize = 4 * 1024 * 1024;

export interface Endpoint {
  listener: RequestListener;
  close(): Promise<void>;
}

/** Checks each request, and hands it to the protocol generation that it speaks. */
export function createEndpoint(list: TaskList, access: Access, options: HttpOptions): Endpoint {
  const roster = new Roster(list, options);
  const named = new NamedRequests(
    roster,
    createAgent(list, async () => [], options),
  );

  async function answer(request: Request, ended: Promise<unknown>): Promise<Response> {
    let body: unknown;
    try {
      const { pathname, searchParams } = new URL(request.url);
      if (pathname !== endpointPath) throw new Refusal(404, `The endpoint is ${endpointPath}.`);
      if (request.method === "POST") body = await request.json().catch(notJson);
      const name = searchParams.get("agent") ?? request.headers.get("tasks-agent") ?? undefined;
      const incoming = { request, body, name };
      const isOlder = await isLegacyRequest(request, body);
      return await (isOlder ? serveSession(roster, incoming) : named.serve(incoming, ended));
    } catch (error) {
      const isBadName =
        error instanceof TaskError && ["invalid_input", "limit_exceeded"].includes(error.code);
      const refusal = isBadName ? new Refusal(400, error.message) : error;
      if (!(refusal instanceof Refusal)) throw error;
      return new Response(refusal.bodyFor(isJSONRPCRequest(body) ? body.id : null), refusal);
    }
  }

  return {
    listener(request, response) {
      const refusal = refusalOf(request, access) ?? refusalOfSize(request);
      if (refusal) {
        response.writeHead(refusal.status, refusal.headers).end(refusal.bodyFor());
        return;
      }
      const ended = new Promise((resolve) => response.once("close", resolve));
      const handle = toNodeHandler(
        { fetch: (incoming) => answer(incoming, ended) },
        { maxRequestBodySize, onerror: ({ message }) => console.error(`tasks mcp: ${message}`) },
      );
      void handle(request, response);
    },
    async close() {
      await named.close();
      await roster.close();
    },
  };
}

/** The SDK would close the connection, so a client that is still sending would never learn why. */
function refusalOfSize({ headers }: IncomingMessage): Refusal | undefined {
  if (!(Number(headers["content-length"]) > maxRequestBodySize)) return undefined;
  return new Refusal(413, `A request is at most ${maxRequestBodySize / 2 ** 20} MB.`);
}

function notJson({ message }: Error): never {
  const code = ProtocolErrorCode.ParseError;
  throw new Refusal(400, `The body is not JSON: ${message}`, { code });
}
