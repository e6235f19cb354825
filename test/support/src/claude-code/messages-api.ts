import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";

export interface ContentBlock {
  type: string;
  text?: string;
  id?: string;
  name?: string;
  input?: unknown;
  tool_use_id?: string;
  content?: string | ContentBlock[];
  is_error?: boolean;
}

/** The body of a call to the Messages API. */
export interface ModelRequest {
  model: string;
  stream?: boolean;
  system?: string | ContentBlock[];
  tools?: { name: string; description?: string; input_schema?: unknown }[];
  messages: { role: string; content: string | ContentBlock[] }[];
}

export interface ApiError {
  status: number;
  message: string;
}

export type Model = (request: ModelRequest, session: string) => Promise<ContentBlock[] | ApiError>;

/** Serves as much of the Messages API as the client needs, on a Unix socket. */
export async function serveMessagesApi(socket: string, model: Model): Promise<http.Server> {
  let replies = 0;
  const server = http.createServer(async (request, response) => {
    const route = request.url?.split("?")[0];
    if (route === "/v1/messages/count_tokens") return send(response, 200, { input_tokens: 100 });
    if (route !== "/v1/messages") return sendError(response, { status: 404, message: "Not found" });

    // A client that is being stopped hangs up in mid request.
    const body = (await json(request).catch(() => undefined)) as ModelRequest | undefined;
    if (!body) return;
    const reply = await model(body, String(request.headers["x-claude-code-session-id"]));
    if (Array.isArray(reply)) sendMessage(response, body, reply, ++replies);
    else sendError(response, reply);
  });
  await once(server.listen(socket), "listening");
  return server;
}

function send(response: http.ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { "content-type": "application/json", "x-should-retry": "false" });
  response.end(JSON.stringify(body));
}

function sendError(response: http.ServerResponse, { status, message }: ApiError): void {
  send(response, status, { type: "error", error: { type: "api_error", message } });
}

function sendMessage(
  response: http.ServerResponse,
  request: ModelRequest,
  content: ContentBlock[],
  serial: number,
): void {
  // The numbers differ with each reply, so that a test can trace them through the client.
  const usage = {
    input_tokens: 100 * serial,
    cache_creation_input_tokens: 10 * serial,
    cache_read_input_tokens: 1000 * serial,
    output_tokens: 50 + serial,
  };
  const message = { id: `msg_${serial}`, type: "message", role: "assistant", model: request.model };
  const usesTool = content.some((block) => block.type === "tool_use");
  const ending = { stop_reason: usesTool ? "tool_use" : "end_turn", stop_sequence: null };
  if (!request.stream) {
    send(response, 200, { ...message, ...ending, content, usage });
    return;
  }

  const emit = (type: string, fields: object): void => {
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
  };
  response.writeHead(200, { "content-type": "text/event-stream" });
  emit("message_start", {
    message: { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
  });
  for (const [index, block] of content.entries()) {
    const [empty, delta] =
      block.type === "text"
        ? [{ text: "" }, { type: "text_delta", text: block.text }]
        : [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(block.input) }];
    emit("content_block_start", { index, content_block: { ...block, ...empty } });
    emit("content_block_delta", { index, delta });
    emit("content_block_stop", { index });
  }
  emit("message_delta", { delta: ending, usage: { output_tokens: usage.output_tokens } });
  emit("message_stop", {});
  response.end();
}
