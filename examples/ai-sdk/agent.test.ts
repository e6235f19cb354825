import { openTaskList } from "@tasks/core";
import { scratchFolder } from "@tasks/test-support/scratch";
import { MockLanguageModelV3 } from "ai/test";
import { expect, onTestFinished, test } from "vitest";
import { runAgent } from "./agent.mjs";

const calls = [
  [
    "TaskPlan",
    {
      tasks: [
        { key: "a", subject: "Design" },
        { subject: "Build", blockedBy: ["a"] },
      ],
    },
  ],
  ["TaskClaim", { taskId: 2 }],
  ["TaskClaim", { label: null }],
  ["TaskUpdate", { taskId: 1, status: "completed", result: "Three tables" }],
] as const;

test("a model in the AI SDK plans, is refused a blocked task, and completes another", async () => {
  const list = await openTaskList({ dir: scratchFolder(), list: "demo", asAgent: true });
  onTestFinished(() => list.close());
  const replies = calls.map(([toolName, input], at) => [
    { type: "tool-call", toolCallId: `call-${at}`, toolName, input: JSON.stringify(input) },
  ]);
  const model = new MockLanguageModelV3({
    async doGenerate() {
      const content = replies.shift();
      return {
        content: content ?? [{ type: "text", text: "Designed." }],
        finishReason: { unified: content ? "tool-calls" : "stop" },
        usage: { inputTokens: {}, outputTokens: {} },
        warnings: [],
      };
    },
  });

  expect((await runAgent({ list, model, prompt: "Design it" })).text).toBe("Designed.");
  const { tools, prompt } = model.doGenerateCalls.at(-1);
  expect(tools).toContainEqual(
    expect.objectContaining({
      name: "TaskAsk",
      inputSchema: expect.objectContaining({ required: ["taskId", "question"] }),
    }),
  );
  const results = prompt
    .filter(({ role }) => role === "tool")
    .map(({ content }) => content[0].output);
  expect(results).toEqual([
    { type: "text", value: expect.stringContaining("Created 2 tasks") },
    { type: "error-text", value: expect.stringMatching(/blocked by #1.*\[blocked\]$/) },
    { type: "text", value: expect.stringContaining("Claimed task #1") },
    { type: "text", value: expect.stringContaining("Now ready: #2") },
  ]);
  expect(await list.get(1)).toMatchObject({ status: "completed", result: "Three tables" });
});
