import { randomUUID } from "node:crypto";
import {
  isInitializeRequest,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { createConnection } from "../server.js";
import { Refusal } from "./refusal.js";
import type { Roster } from "./roster.js";

/** What the endpoint has read of a request. */
export interface Incoming {
  request: Request;
  body: unknown;
  /** The name that the agent goes by, if it gave one. */
  name?: string;
}

/** Serves the protocols up to 2025, in which a session is an agent. */
export async function serveSession(roster: Roster, incoming: Incoming): Promise<Response> {
  const { request, body } = incoming;
  if (isInitializeRequest(body)) return openSession(roster, incoming);
  const id = request.headers.get("mcp-session-id");
  if (!id) throw new Refusal(400, "Start with initialize, then send its Mcp-Session-Id header.");
  const transport = (await roster.greet(keyOf(id)))?.transport;
  if (!transport) throw new Refusal(404, "This session has ended. Start a new one.");
  return transport.handleRequest(request, { parsedBody: body });
}

async function openSession(roster: Roster, { request, body, name }: Incoming): Promise<Response> {
  const id = randomUUID();
  const member = await roster.admit(keyOf(id), name);
  const transport = new WebStandardStreamableHTTPServerTransport({
    sessionIdGenerator: () => id,
    onsessionclosed: () => roster.endSession(keyOf(id)),
  });
  member.transport = transport;
  await createConnection(member.agent).server.connect(transport);
  const response = await transport.handleRequest(request, { parsedBody: body });
  if (!response.ok) await roster.endSession(keyOf(id));
  return response;
}

function keyOf(sessionId: string): string {
  return `session ${sessionId}`;
}
