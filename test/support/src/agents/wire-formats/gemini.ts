import { sendJson, type WireFormat } from "./wire-format.js";

interface GenerateRequest {
  tools?: { functionDeclarations?: { name: string }[] }[];
  contents: {
    role: string;
    parts: { text?: string; functionResponse?: { id: string; response: { error?: unknown } } }[];
  }[];
}

/** The Gemini API, for Gemini CLI. */
export const gemini: WireFormat = {
  route: /:(?:streamG|g)enerateContent$/,

  parse(body, { url = "" }) {
    const { tools = [], contents } = body as GenerateRequest;
    return {
      body,
      model: url.match(/models\/([^:]+)/)?.[1] ?? "",
      userMessages: contents
        .filter(({ role }) => role === "user")
        .map(({ parts }) => parts.flatMap((part) => part.text ?? [])),
      hasHistory: contents.some(({ role }) => role === "model"),
      tools: tools.flatMap((tool) => tool.functionDeclarations ?? []),
      results: contents
        .flatMap(({ parts }) => parts.flatMap((part) => part.functionResponse ?? []))
        .map(({ id, response }) => ({
          // The client puts the tool's name in front of the id that it was given.
          id: id.replace(/^.*__/, ""),
          text: JSON.stringify(response),
          isError: response.error !== undefined,
        })),
    };
  },

  sendMessage(response, { blocks, tokens }) {
    const parts = blocks.map((block) =>
      "text" in block
        ? block
        : { functionCall: { id: block.id, name: block.tool.name, args: block.input } },
    );
    const input = tokens.input + tokens.cacheWrite + tokens.cacheRead;
    const body = {
      candidates: [{ index: 0, finishReason: "STOP", content: { role: "model", parts } }],
      usageMetadata: {
        promptTokenCount: input,
        cachedContentTokenCount: tokens.cacheRead,
        candidatesTokenCount: tokens.output,
        totalTokenCount: input + tokens.output,
      },
    };
    if (!response.req.url?.includes(":stream")) return sendJson(response, 200, body);
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`data: ${JSON.stringify(body)}\n\n`);
  },

  sendError(response, { status, message }) {
    // Gemini CLI retries a 429 for minutes, unless it names a daily quota.
    const violations = [{ quotaId: "GenerateRequestsPerDayPerProjectPerModel" }];
    const details =
      status === 429
        ? [{ "@type": "type.googleapis.com/google.rpc.QuotaFailure", violations }]
        : [];
    sendJson(response, status, { error: { code: status, message, details } });
  },
};
