// A coding agent that speaks the Agent Client Protocol, with a script in place of a model.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { Readable, Writable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import * as acp from "@agentclientprotocol/sdk";
import { script } from "./script.mjs";

/** Long enough for a person to follow. */
const thinkingMs = Number(process.env.DEMO_PACE_MS ?? 300);
const choices = ["allow_once", "reject_once"].map((kind) => ({ kind, name: kind, optionId: kind }));
const { TASK_ID, TASK_SUBJECT } = process.env;

/** What a model would do next, going by its prompt. */
function decide(prompt) {
  const planned = script[TASK_SUBJECT];
  const conflicts = prompt.match(/<conflicts>(.*)<\/conflicts>/s)?.[1].split("\n");
  if (conflicts) {
    const keepBoth = (file) => readFileSync(file, "utf8").replace(/^[<=>]{7}.*\n/gm, "");
    return {
      ...planned,
      files: Object.fromEntries(conflicts.map((file) => [file, keepBoth(file)])),
    };
  }
  return planned.next && prompt.includes(planned.next.when) ? planned.next : planned;
}

async function doTask({ params: { sessionId, prompt }, client }) {
  const update = (update) => client.notify("session/update", { sessionId, update });
  const say = (text) =>
    update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
  const { files = {}, question, answer } = decide(prompt[0].text);

  await update({
    sessionUpdate: "tool_call",
    toolCallId: "read",
    kind: "read",
    title: "Read the task",
  });
  await delay(thinkingMs);
  for (const [file, text] of Object.entries(files)) {
    const toolCall = {
      toolCallId: file,
      kind: "edit",
      title: `${existsSync(file) ? "Edit" : "Write"} ${file}`,
    };
    await update({ sessionUpdate: "tool_call", ...toolCall });
    const request = { sessionId, toolCall, options: choices };
    const { outcome } = await client.request("session/request_permission", request);
    if (outcome.optionId !== "allow_once") return { stopReason: "refusal" };
    await delay(thinkingMs);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
  if (question) execFileSync("tasks", ["ask", TASK_ID, question]);
  await say(question ?? `${answer}\nTASK COMPLETE`);
  return { stopReason: "end_turn" };
}

acp
  .agent({ name: "demo" })
  .onRequest("initialize", () => ({
    protocolVersion: acp.PROTOCOL_VERSION,
    agentCapabilities: { loadSession: true },
  }))
  .onRequest("session/new", () => ({ sessionId: `task-${TASK_ID}` }))
  .onRequest("session/load", () => ({}))
  .onRequest("session/prompt", doTask)
  .connect(acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
