import { missingForClaudeCode, runWithClaudeCode } from "@tasks/test-support/claude-code";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { beforeEach, expect, test } from "vitest";
import { fixture } from "./setting.js";

beforeEach((context) => skipIfMissing(context, missingForClaudeCode()));

async function play(steps: never[] | object[], ...args: string[]) {
  const scripts = [{ when: "--do the work", steps: steps as never[] }];
  const { stdout, stderr } = await runWithClaudeCode(
    ["node", fixture("claude-host.mjs"), ...args],
    { scripts },
  );
  expect(stderr).toBe("");
  return JSON.parse(stdout);
}

test("the real client's answer, tools and tokens are recorded", async () => {
  const { run } = await play([
    [{ text: "Looking" }, { name: "Bash", input: { command: "echo hi" } }],
    { text: "Three tables" },
  ]);
  expect(run).toMatchObject({ status: "completed", result: "Three tables" });
  expect(run.progress).toMatchObject({
    toolUseCount: 1,
    inputTokens: 2220,
    outputTokens: 51 + 52,
    recentActivities: [{ tool: "Bash", description: "Bash: echo hi" }],
  });
});

test("a tool that the real client refuses is named, since no permission is widened", async () => {
  const { run } = await play([{ name: "Write", input: { file_path: "new.txt", content: "x" } }]);
  expect(run.deniedTools).toEqual(["Write"]);
});

test("a refusal by the API is the run's cause of failure", async () => {
  const { run } = await play([{ apiError: { status: 400, message: "no more quota" } }]);
  expect(run).toMatchObject({ status: "failed", error: expect.stringContaining("no more quota") });
});

test("stopping the real client ends the command that it was running", async () => {
  const command = "(setsid sleep 80 &); touch started; sleep 80";
  const { run, commands } = await play(
    [[{ text: "Half way" }, { name: "Bash", input: { command } }]],
    "stop",
  );
  expect(run).toMatchObject({
    status: "killed",
    result: "Half way",
    progress: { outputTokens: 51 },
  });
  expect(commands.filter((name: string) => /sleep|claude$/.test(name))).toEqual([]);
});
