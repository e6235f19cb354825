import type { IncomingMessage, ServerResponse } from "node:http";

export interface ApiError {
  status: number;
  message: string;
  /** For Codex: the error's type and code, such as `insufficient_quota`. */
  type?: string;
  /** Makes it a subscription's usage limit that ends at this time, in milliseconds since 1970. */
  resetsAt?: number;
}

export interface Tool {
  name: string;
  /** Codex groups an MCP server's tools in a namespace. */
  namespace?: string;
  type?: string;
}

/** A request to the model, in no particular format. */
export interface Turn {
  body: unknown;
  model: string;
  /** Undefined for an agent that sends no session id. */
  session?: string;
  /** The text blocks of each user message. */
  userMessages: string[][];
  /** Whether the model has spoken in this conversation before. */
  hasHistory: boolean;
  tools: Tool[];
  results: { id: string; text: string; isError: boolean }[];
}

export type Block = { text: string } | { id: string; tool: Tool; input: unknown };

export interface Message {
  id: number;
  blocks: Block[];
  tokens: { input: number; cacheWrite: number; cacheRead: number; output: number };
}

/** One provider's HTTP API. */
export interface WireFormat {
  route: RegExp;
  parse(body: unknown, request: IncomingMessage): Turn;
  sendMessage(response: ServerResponse, message: Message, turn: Turn): void;
  sendError(response: ServerResponse, error: ApiError): void;
}

export function sendJson(
  response: ServerResponse,
  status: number,
  body: unknown,
  headers = {},
): void {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(JSON.stringify(body));
}

export function sendEvents(
  response: ServerResponse,
  events: [type: string, fields: object][],
): void {
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const [type, fields] of events) {
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
  }
  response.end();
}
