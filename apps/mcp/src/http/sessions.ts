import { randomUUID } from "node:crypto";
import {
  isInitializeRequest,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { createConnection } from "../server.js";
import type { AgentRegistry } from "./agent-registry.js";
import { HttpError } from "./http-error.js";

/** What the endpoint has read of a request. */
export interface Incoming {
  request: Request;
  body: unknown;
  /** The agent's name, if it gave one. */
  name?: string;
}

/** Serves the protocols up to 2025, in which a session is an agent. */
export async function serveSession(registry: AgentRegistry, incoming: Incoming): Promise<Response> {
  const { request, body } = incoming;
  if (isInitializeRequest(body)) return openSession(registry, incoming);
  const id = request.headers.get("mcp-session-id");
  if (!id) throw new HttpError(400, "Start with initialize, then send its Mcp-Session-Id header.");
  const transport = (await registry.touch(toSessionKey(id)))?.transport;
  if (!transport) throw new HttpError(404, "This session has ended. Start a new one.");
  return transport.handleRequest(request, { parsedBody: body });
}

async function openSession(
  registry: AgentRegistry,
  { request, body, name }: Incoming,
): Promise<Response> {
  const id = randomUUID();
  const entry = await registry.add(toSessionKey(id), name);
  const transport = new WebStandardStreamableHTTPServerTransport({
    sessionIdGenerator: () => id,
    onsessionclosed: () => registry.endSession(toSessionKey(id)),
  });
  entry.transport = transport;
  await createConnection(entry.agent).server.connect(transport);
  const response = await transport.handleRequest(request, { parsedBody: body });
  if (!response.ok) await registry.endSession(toSessionKey(id));
  return response;
}

function toSessionKey(sessionId: string): string {
  return `session ${sessionId}`;
}
