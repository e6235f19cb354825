import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";
import type { Usage } from "./script.js";
import { anthropic } from "./wire-formats/anthropic.js";
import { gemini } from "./wire-formats/gemini.js";
import { openai } from "./wire-formats/openai.js";
import type { ApiError } from "./wire-formats/wire-format.js";
import { type Block, sendJson, type Turn } from "./wire-formats/wire-format.js";

/** Serves as much of each provider's API as the agents need, on a Unix socket. */
export async function serveModel(
  socket: string,
  reply: (turn: Turn) => Promise<Block[] | ApiError>,
): Promise<{ server: http.Server; served: Usage }> {
  const served = { inputTokens: 0, outputTokens: 0 };
  let replies = 0;
  const server = http.createServer(async (request, response) => {
    const route = request.url?.split("?")[0] ?? "";
    if (/count_?tokens$/i.test(route)) {
      return sendJson(response, 200, { input_tokens: 100, totalTokens: 100 });
    }
    const format = [anthropic, openai, gemini].find((candidate) => candidate.route.test(route));
    if (!format) return anthropic.sendError(response, { status: 404, message: "Not found" });

    // An agent that is being stopped hangs up in mid request.
    const body = await json(request).catch(() => undefined);
    if (!body) return;
    const turn = format.parse(body, request);
    const blocks = await reply(turn);
    if (response.destroyed) return;
    if (!Array.isArray(blocks)) return format.sendError(response, blocks);

    // The numbers differ with each reply, so that a test can trace them through the agent.
    const id = ++replies;
    const tokens = { input: 100 * id, cacheWrite: 10 * id, cacheRead: 1000 * id, output: 50 + id };
    served.inputTokens += tokens.input + tokens.cacheWrite + tokens.cacheRead;
    served.outputTokens += tokens.output;
    format.sendMessage(response, { id, blocks, tokens }, turn);
  });
  await once(server.listen(socket), "listening");
  return { server, served };
}
