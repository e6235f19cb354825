// A coding agent that speaks the Agent Client Protocol, with a script in place of a model.
import { execFileSync } from "node:child_process";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";

const { TASK_ID, TASK_SUBJECT } = process.env;

const plan = {
  tasks: [
    { key: "code", subject: "Add slugify" },
    { key: "docs", subject: "Document slugify" },
  ],
};

function edit(file, before, after) {
  writeFileSync(file, readFileSync(file, "utf8").replace(before, after));
}

/** Does what a model would do for the prompt, and returns what it would say. */
function play(prompt) {
  if (TASK_SUBJECT === "Add slugify") {
    if (!prompt.includes("A hyphen, please")) {
      execFileSync("tasks", [
        "ask",
        TASK_ID,
        "Should words be joined by a hyphen or an underscore?",
      ]);
      return "I need to know the separator.";
    }
    writeFileSync("slugify.mjs", 'export const slugify = (s) => s.replaceAll(" ", "-");\n');
    return "Added slugify. It leaves accents as they are.\nTASK COMPLETE";
  }
  if (TASK_SUBJECT === "Document slugify") {
    appendFileSync("README.md", "- slugify\n");
    return "Listed it in the README.\nTASK COMPLETE";
  }
  if (prompt.includes("expected hello-world")) {
    edit("slugify.mjs", "s.replaceAll", "s.toLowerCase().replaceAll");
    return "A slug is now in lower case.\nTASK COMPLETE";
  }
  if (prompt.includes("On slugify.mjs, line 1")) {
    edit("slugify.mjs", "(s) => s.", "(title) => title.");
    return "Renamed the parameter to title.\nTASK COMPLETE";
  }
  edit("README.md", /^[<=>]{7}.*\n/gm, "");
  return "Kept both entries.\nTASK COMPLETE";
}

async function answer({ params: { sessionId, prompt }, client }) {
  const [{ text: request }] = prompt;
  const text = request.startsWith("Plan the work")
    ? JSON.stringify(plan)
    : request.startsWith("Do the final review")
      ? "Title: Add slugify, for titles in URLs\n\nIt joins words with hyphens.\nTASK COMPLETE"
      : play(request);
  const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text } };
  await client.notify("session/update", { sessionId, update });
  return { stopReason: "end_turn" };
}

acp
  .agent({ name: "scripted" })
  .onRequest("initialize", () => ({
    protocolVersion: acp.PROTOCOL_VERSION,
    agentCapabilities: { loadSession: true },
  }))
  .onRequest("session/new", () => ({ sessionId: `task-${TASK_ID}` }))
  .onRequest("session/load", () => ({}))
  .onRequest("session/prompt", answer)
  .connect(acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
