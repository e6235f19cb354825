// Plays the loop with a scripted model that forgets its list until it is reminded.
// Run it with: node examples/agent-loop/run.mjs
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { openTaskList } from "@tasks/core";
import { defineTool } from "@tasks/tools";
import * as z from "zod/mini";
import { runAgent } from "./loop.mjs";

const edit = defineTool({
  name: "Edit",
  description: "Pretend to edit a file.",
  inputSchema: z.object({ file: z.string() }),
  run: async ({ file }) => `Edited ${file}`,
});

const plan = [
  { key: "parser", subject: "Fix the parser" },
  { subject: "Run the tests", blockedBy: ["parser"] },
];

/** Chooses the next call from the last message alone. */
function nextCall(lastText) {
  if (lastText.startsWith("Make")) return ["TaskPlan", { tasks: plan }];
  if (/^(Created|Updated)/.test(lastText)) return ["TaskClaim", {}];
  if (/^(Claimed|Edited)/.test(lastText)) return ["Edit", { file: "parser.ts" }];
  const taskId = /^#(\d+)\. \[in_progress\]/m.exec(lastText)?.[1];
  return taskId && ["TaskUpdate", { taskId, status: "completed", result: "Done" }];
}

async function model({ messages }) {
  const { content } = messages.at(-1);
  const lastText = typeof content === "string" ? content : content[0].content;
  console.log(lastText);
  const [name, input] = nextCall(lastText) ?? [];
  if (!name) return { content: [{ type: "text", text: "The parser works." }] };
  return { content: [{ type: "tool_use", id: `call_${messages.length}`, name, input }] };
}

const dir = mkdtempSync(path.join(tmpdir(), "tasks-example-"));
const list = await openTaskList({ dir, list: "example", agent: "alice", asAgent: true });
await runAgent({ list, model, tools: [edit], prompt: "Make the parser work." });
await list.close();
rmSync(dir, { recursive: true });
