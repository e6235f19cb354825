import { expect, test } from "vitest";
import { openWorkplace } from "./clients.js";

test("an agent makes a plan, and lists its tasks", async () => {
  const { say } = await (await openWorkplace()).overStdio("2025");
  const tasks = [
    { key: "dark", subject: "Dark", isPlan: true },
    { subject: "Colours", parent: "dark" },
    { subject: "Loose" },
  ];
  await say("TaskPlan", { tasks });
  expect(await say("TaskGet", { taskId: "1" })).toContain("tasks/1-dark");
  const listed = await say("TaskList", { plan: "1" });
  expect(listed).toContain("Colours");
  expect(listed).not.toContain("Loose");
  expect(await say("TaskCreate", { subject: "Inner", isPlan: true, parent: "2" })).toContain(
    "A plan cannot be part",
  );
});

test("a worker's agent gets five tools in under 3,500 bytes, and is not told to claim or plan", async () => {
  const { overStdio } = await openWorkplace();
  const { client } = await overStdio("2025", [], { TASKS_INSIDE_RUN: "1" });
  const { tools } = await client.listTools();
  const names = tools.map(({ name }) => name);
  expect(names.sort()).toEqual(["TaskAsk", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate"]);
  const offered = JSON.stringify(tools) + client.getInstructions();
  expect(Buffer.byteLength(offered)).toBeLessThan(3500);
  expect(offered).not.toMatch(/TaskClaim|TaskPlan/);
});
