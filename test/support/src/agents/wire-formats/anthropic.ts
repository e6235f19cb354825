import { sendEvents, sendJson, type WireFormat } from "./wire-format.js";

interface ContentBlock {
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

/** The Messages API, for Claude Code and OpenCode. */
export const anthropic: WireFormat = {
  route: /^\/v1\/messages$/,

  parse(body, { headers }) {
    const { model, messages, tools = [] } = body as ModelRequest;
    const blocks = messages.flatMap((message) => toBlocks(message.content));
    return {
      body,
      model,
      session: (headers["x-claude-code-session-id"] ?? headers["x-session-affinity"])?.toString(),
      userMessages: messages
        .filter(({ role }) => role === "user")
        .map(({ content }) => toBlocks(content).flatMap((block) => block.text ?? [])),
      hasHistory: messages.some(({ role }) => role === "assistant"),
      tools,
      results: blocks.flatMap(({ tool_use_id: id, content, is_error }) => {
        const texts = toBlocks(content).map((block) => block.text ?? JSON.stringify(block));
        return id ? { id, text: texts.join("\n"), isError: is_error === true } : [];
      }),
    };
  },

  sendMessage(response, { id, blocks, tokens }, { body, model }) {
    const usage = {
      input_tokens: tokens.input,
      cache_creation_input_tokens: tokens.cacheWrite,
      cache_read_input_tokens: tokens.cacheRead,
      output_tokens: tokens.output,
    };
    const content: ContentBlock[] = blocks.map((block) =>
      "text" in block
        ? { type: "text", text: block.text }
        : { type: "tool_use", id: block.id, name: block.tool.name, input: block.input },
    );
    const message = { id: `msg_${id}`, type: "message", role: "assistant", model };
    const usesTool = content.some((block) => block.type === "tool_use");
    const ending = { stop_reason: usesTool ? "tool_use" : "end_turn", stop_sequence: null };
    if (!(body as ModelRequest).stream) {
      sendJson(response, 200, { ...message, ...ending, content, usage });
      return;
    }
    const opening = { content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } };
    sendEvents(response, [
      ["message_start", { message: { ...message, ...opening } }],
      ...content.flatMap(streamBlock),
      ["message_delta", { delta: ending, usage: { output_tokens: usage.output_tokens } }],
      ["message_stop", {}],
    ]);
  },

  sendError(response, { status, message, resetsAt }) {
    // Claude Code reads these only when it is logged in with a subscription.
    const limit = resetsAt && {
      "anthropic-ratelimit-unified-status": "rejected",
      "anthropic-ratelimit-unified-representative-claim": "five_hour",
      "anthropic-ratelimit-unified-reset": Math.ceil(resetsAt / 1000),
    };
    // OpenCode retries whatever it is told, so let it run out of retries at once.
    const headers = { "x-should-retry": "false", "retry-after-ms": "1", ...limit };
    sendJson(response, status, { type: "error", error: { type: "api_error", message } }, headers);
  },
};

function streamBlock(block: ContentBlock, index: number): [string, object][] {
  const [empty, delta] =
    block.type === "text"
      ? [{ text: "" }, { type: "text_delta", text: block.text }]
      : [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(block.input) }];
  return [
    ["content_block_start", { index, content_block: { ...block, ...empty } }],
    ["content_block_delta", { index, delta }],
    ["content_block_stop", { index }],
  ];
}

function toBlocks(content: ContentBlock["content"] = []): ContentBlock[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : content;
}
