import { fileURLToPath } from "node:url";
import { openTaskList } from "@tasks/core";
import { missingForClaudeCode, runWithClaudeCode } from "@tasks/test-support/claude-code";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, onTestFinished, test } from "vitest";

const program = fileURLToPath(new URL("agent.mjs", import.meta.url));

test("Claude in the Agent SDK asks a question, and gets the answer on a result", async (context) => {
  skipIfMissing(context, missingForClaudeCode());
  const dir = scratchFolder();
  const person = await openTaskList({ dir, list: "demo", agent: "sam" });
  onTestFinished(() => person.close());
  const call = (name: string, input: object) => ({ name: `mcp__tasks__${name}`, input });
  const steps = [
    call("TaskCreate", { subject: "Design", metadata: { area: "db" } }),
    call("TaskClaim", { label: null }),
    call("TaskAsk", { taskId: 1, question: "How many tables?" }),
    call("TaskUpdate", { taskId: 1, hold: "" }),
    () => person.answer(1, "Three"),
    call("TaskUpdate", { taskId: 1, status: "completed", result: "Three tables" }),
    { text: "Designed." },
  ];
  const { stdout, stderr, conversations } = await runWithClaudeCode(
    ["node", program, "Design it"],
    {
      env: { TASKS_DIR: dir, TASKS_LIST: "demo" },
      scripts: [{ steps }],
    },
  );

  expect({ stdout, stderr }).toEqual({ stdout: "Designed.\n", stderr: "" });
  const { results, requests } = conversations[0];
  expect(results.map(({ isError }) => isError)).toEqual([false, false, false, true, false]);
  expect(results[4].text).toMatch(/has an answer to your question: Design\n {2}Three/);
  expect(requests[0].tools.find(({ name }) => name === "mcp__tasks__TaskAsk")).toMatchObject({
    input_schema: {
      properties: { question: { type: "string" } },
      required: ["taskId", "question"],
    },
  });
  expect(await person.get(1)).toMatchObject({ status: "completed", metadata: { area: "db" } });
});
