// An ACP agent that answers every prompt at once, with a plan of one task.
import { createInterface } from "node:readline";

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const results = {
  initialize: { protocolVersion: 1 },
  "session/new": { sessionId: "planner" },
  "session/prompt": { stopReason: "end_turn" },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  if (method === "session/prompt") {
    const content = { type: "text", text: '```json\n[{ "subject": "One task" }]\n```' };
    const update = { sessionUpdate: "agent_message_chunk", content };
    send({ method: "session/update", params: { sessionId: "planner", update } });
  }
  if (id !== undefined) send({ id, result: results[method] ?? {} });
}
