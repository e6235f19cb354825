// A coding agent that speaks the Agent Client Protocol, with a script in place of a model.
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { Readable, Writable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import * as acp from "@agentclientprotocol/sdk";
import { script } from "./script.mjs";

/** Long enough for a person to follow. */
const thinkingMs = Number(process.env.DEMO_PACE_MS ?? 300);
const choices = ["allow_once", "reject_once"].map((kind) => ({ kind, name: kind, optionId: kind }));

async function doTask({ params: { sessionId, prompt }, client }) {
  const update = (update) => client.notify("session/update", { sessionId, update });
  const planned = script[process.env.TASK_SUBJECT];
  const isMending = planned.mend && prompt[0].text.includes(planned.mend.when);
  const { files, answer } = isMending ? planned.mend : planned;

  const reading = isMending ? "Read why the last attempt failed" : "Read the task";
  await update({ sessionUpdate: "tool_call", toolCallId: "read", kind: "read", title: reading });
  await delay(thinkingMs);
  for (const [file, text] of Object.entries(files)) {
    const toolCall = { toolCallId: file, kind: "edit", title: `Write ${file}` };
    await update({ sessionUpdate: "tool_call", ...toolCall });
    const request = { sessionId, toolCall, options: choices };
    const { outcome } = await client.request("session/request_permission", request);
    if (outcome.optionId !== "allow_once") return { stopReason: "refusal" };
    await delay(thinkingMs);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
  await update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: answer } });
  return { stopReason: "end_turn" };
}

acp
  .agent({ name: "demo" })
  .onRequest("initialize", () => ({ protocolVersion: acp.PROTOCOL_VERSION }))
  .onRequest("session/new", () => ({ sessionId: "demo" }))
  .onRequest("session/prompt", doTask)
  .connect(acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
