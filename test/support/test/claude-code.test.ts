import { readdirSync } from "node:fs";
import path from "node:path";
import { beforeEach, expect, test } from "vitest";
import { missingForClaudeCode, runClaudeCode, runWithClaudeCode } from "../src/claude-code.js";
import { skipIfMissing } from "../src/requirements.js";

beforeEach((context) => skipIfMissing(context, missingForClaudeCode()));

const create = (subject) => ({ name: "TaskCreate", input: { subject, description: "d" } });

test("tool calls, shell steps and hooks play through a client that has only loopback", async () => {
  const refuse = { type: "command", command: "grep -q Refused && { echo no >&2; exit 2; }; true" };
  const { results, tools, configDir, exitCode } = await runClaudeCode({
    list: "demo",
    settings: { hooks: { TaskCreated: [{ hooks: [refuse] }] } },
    steps: [
      create("First"),
      { sh: "ip -brief link show up | cut -d' ' -f1; printenv VITEST || echo clean" },
      ({ results }) => ({ name: "TaskGet", input: { taskId: results[0].text.match(/\d+/)[0] } }),
      create("Refused"),
    ],
  });

  expect(exitCode).toBe(0);
  expect(tools).toContain("Bash");
  expect(results).toMatchObject([
    { text: expect.stringContaining("Task #1 created"), isError: false },
    { name: "sh", text: "lo\nclean\n" },
    { text: expect.stringContaining("Task #1: First") },
    { isError: true },
  ]);
  expect(readdirSync(path.join(configDir, "tasks/demo"))).toContain("1.json");
});

test("the client runs on a terminal and takes typed lines", async () => {
  const { results, requests } = await runClaudeCode({
    steps: [{ text: "Listening" }, create("Typed")],
    async interactive(terminal) {
      await expect.poll(terminal.screen).toContain("Listening");
      await terminal.type("and another thing");
      await terminal.scriptEnded;
    },
  });

  expect(results[0].text).toContain("Task #1 created");
  expect(JSON.stringify(requests.at(-1).messages)).toContain("and another thing");
});

test("a command's conversations each get the script for their prompt and attempt", async () => {
  const { stdout, conversations } = await runWithClaudeCode(
    ["sh", "-c", "claude -p apples >a & claude -p pears; wait; claude -p pears; cat a"],
    {
      scripts: [
        { when: "apples", steps: [{ text: "red" }] },
        {
          when: /pears/,
          attempts: [[{ apiError: { status: 400, message: "no pears" } }], [{ text: "green" }]],
        },
      ],
    },
  );

  expect(stdout).toMatch(/no pears.*\ngreen\nred\n$/s);
  expect(conversations.at(-1)).toMatchObject({ prompt: "pears", attempt: 2 });
});

test("a step that throws fails the run", async () => {
  const steps = [() => Promise.reject(new Error("wrong turn"))];
  await expect(runClaudeCode({ steps })).rejects.toThrow("wrong turn");
});
