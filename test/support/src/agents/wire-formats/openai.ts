import { type Block, sendEvents, sendJson, type Tool, type WireFormat } from "./wire-format.js";

interface ToolDefinition {
  type: string;
  name?: string;
  tools?: ToolDefinition[];
}

interface ResponsesRequest {
  model: string;
  prompt_cache_key?: string;
  tools?: ToolDefinition[];
  input: {
    role?: string;
    content?: { text?: string }[];
    call_id?: string;
    output?: unknown;
    /** What a tool search found. */
    tools?: ToolDefinition[];
  }[];
}

/** The Responses API, for Codex. */
export const openai: WireFormat = {
  route: /^\/v1\/responses$/,

  parse(body) {
    const { model, prompt_cache_key: session, tools, input } = body as ResponsesRequest;
    return {
      body,
      model,
      session,
      userMessages: input
        .filter(({ role }) => role === "user")
        .map(({ content = [] }) => content.flatMap((part) => part.text ?? [])),
      hasHistory: input.some((item) => item.role === "assistant" || item.call_id),
      tools: [tools, ...input.map((item) => item.tools)].flatMap((list) => flattenTools(list)),
      results: input.flatMap(({ call_id: id, output }) => {
        if (!id || output === undefined) return [];
        return {
          id,
          text: typeof output === "string" ? output : JSON.stringify(output),
          isError: false,
        };
      }),
    };
  },

  sendMessage(response, { id, blocks, tokens }) {
    const input = tokens.input + tokens.cacheWrite + tokens.cacheRead;
    const usage = {
      input_tokens: input,
      input_tokens_details: { cached_tokens: tokens.cacheRead },
      output_tokens: tokens.output,
      total_tokens: input + tokens.output,
    };
    sendEvents(response, [
      ["response.created", { response: { id: `resp_${id}` } }],
      ...blocks.flatMap((block, index) => streamBlock(block, `item_${id}_${index}`)),
      ["response.completed", { response: { id: `resp_${id}`, usage } }],
    ]);
  },

  sendError(response, { status, message, type, resetsAt }) {
    if (!resetsAt) return sendJson(response, status, { error: { message, type, code: type } });
    const seconds = Math.ceil(resetsAt / 1000);
    const error = { type: "usage_limit_reached", message, resets_at: seconds };
    const headers = { "x-codex-primary-used-percent": 100, "x-codex-primary-reset-at": seconds };
    sendJson(response, status, { error }, headers);
  },
};

function streamBlock(block: Block, id: string): [string, object][] {
  if (!("text" in block))
    return [["response.output_item.done", { item: { id, ...toCall(block) } }]];
  const item = { id, type: "message", role: "assistant" };
  const content = [{ type: "output_text", text: block.text }];
  return [
    ["response.output_item.added", { item: { ...item, content: [] } }],
    ["response.output_text.delta", { item_id: id, delta: block.text }],
    ["response.output_item.done", { item: { ...item, content } }],
  ];
}

function toCall({ id, tool, input }: Exclude<Block, { text: string }>): object {
  const { name, namespace, type } = tool;
  const call = { call_id: id, status: "completed" };
  if (type === "tool_search") {
    return { ...call, type: "tool_search_call", execution: "client", arguments: input };
  }
  if (type === "custom") return { ...call, type: "custom_tool_call", name, input };
  return { ...call, type: "function_call", name, namespace, arguments: JSON.stringify(input) };
}

function flattenTools(tools: ToolDefinition[] = [], namespace?: string): Tool[] {
  return tools.flatMap(({ type, name = type, tools: members }) =>
    type === "namespace" ? flattenTools(members, name) : { name, namespace, type },
  );
}
