import { once } from "node:events";
import { listNames, resolveSettings } from "@tasks/core";
import { expect, test } from "vitest";
import { initialize, openWorkplace, times } from "./clients.js";

function call(id: number, name: string, input: object) {
  return { jsonrpc: "2.0", id, method: "tools/call", params: { name, arguments: input } };
}

function linesOf(messages: object[]): string {
  return messages.map((message) => `${JSON.stringify(message)}\n`).join("");
}

test("calls that are piped in are answered, past a line of garbage and an oversized task", async () => {
  const { child, output, exitCode } = (await openWorkplace()).start();
  const huge = call(2, "TaskCreate", { subject: "A", description: "d".repeat(12_000_000) });
  child.stdin.end(
    `garbage\n${linesOf([initialize, huge, call(3, "TaskCreate", { subject: "B" })])}`,
  );
  expect(await exitCode).toBe(0);
  expect(output.stdout).toMatch(/at most 1 MB.*\[limit_exceeded\]/);
  expect(output.stdout).toContain("Task #1 created successfully: B");
});

test.each(["end of stdin", "SIGINT", "SIGTERM"] as const)(
  "it exits at %s, even while a claim waits",
  async (ending) => {
    const { child, output, exitCode } = (await openWorkplace()).start();
    const messages = [
      initialize,
      call(2, "TaskClaim", { wait: 50_000, label: "none" }),
      call(3, "TaskCreate", { subject: "A" }),
    ];
    child.stdin.write(linesOf(messages));
    while (!output.stdout.includes("created successfully")) await once(child.stdout, "data");
    if (ending === "end of stdin") child.stdin.end();
    else child.kill(ending);
    expect(await exitCode).toBe(0);
    expect(output.stderr).toBe("");
  },
  // Less than the claim would wait.
  45_000,
);

test.each([
  [["--lsit", "a"], 2, "--lsit"],
  [["--http", "web"], 2, "--http takes a port"],
  [["--lease", "5m"], 2, "--lease needs --http"],
  [["--http", "0", "--lease", "0h0m"], 1, "The lease must be more than 0"],
  [["--http", "0", "--token", ""], 1, "The token must be"],
  [["--http", "0", "--allow-host", "http://a.test"], 1, "is not a host"],
  [["--list", "../x"], 1, 'The list name "../x"'],
])("%j fails at once, with the cause and no stack", async (flags, code, cause) => {
  const { output, exitCode } = (await openWorkplace()).start(flags);
  expect(await exitCode).toBe(code);
  expect(output).toEqual({ stdout: "", stderr: expect.stringContaining(cause) });
  expect(output.stderr).not.toMatch(/^\s+at /m);
});

test("the project's list outlasts a session, and a session's list is private", async () => {
  const { overStdio, dir } = await openWorkplace();
  const open = (flags: string[], variables = {}) =>
    overStdio("2025", flags, { TASKS_LIST: "", ...variables });
  await (await open([])).say("TaskCreate", { subject: "Shared" });
  await (await open(["--session-list"], { CLAUDE_CODE_SESSION_ID: "abc" })).say("TaskCreate", {
    subject: "Mine",
  });
  expect(await (await open([])).say("TaskList")).toBe("#1 [pending] Shared");
  expect(await (await open(["--session-list"])).say("TaskList")).toBe("No tasks found");
  expect(await listNames(dir)).toContain("abc");
});

test("Claude Code's commands have its server's name for as long as that server runs", async () => {
  const { overStdio, dir } = await openWorkplace();
  const nameOf = (session: string, pid: number) =>
    resolveSettings({ dir, env: { CLAUDE_CODE_SESSION_ID: session, CLAUDE_PID: `${pid}` } }).agent;
  const [first, second] = [nameOf("first", 1), nameOf("second", 1)];
  const { client } = await overStdio("2025", [], { CLAUDE_CODE_SESSION_ID: "first" });
  expect(client.getInstructions()).toContain(first);
  expect([nameOf("second", process.pid), nameOf("second", 1)]).toEqual([first, second]);
  await client.close();
  await expect.poll(() => nameOf("second", process.pid)).toBe(second);

  await overStdio("2025", [], { CLAUDE_CODE_SESSION_ID: "first" });
  const inherited = { CLAUDE_CODE_SESSION_ID: "second", CLAUDE_PID: `${process.pid}` };
  expect((await overStdio("2025", [], inherited)).client.getInstructions()).toContain(second);
});

test("a session's list nudges when asked to, and is archived once it is finished", async () => {
  const { overStdio } = await openWorkplace();
  const { say } = await overStdio("2025", ["--session-list", "--verification-nudge"], {
    TASKS_LIST: "",
  });
  await say("TaskPlan", { tasks: times(3, () => ({ subject: "A" })) });
  for (const taskId of [1, 2]) await say("TaskUpdate", { taskId, status: "completed" });
  expect(await say("TaskUpdate", { taskId: 3, status: "completed" })).toContain("verifier");
  await expect.poll(() => say("TaskList"), { interval: 250 }).toBe("No tasks found");
  expect(await say("TaskGet", { taskId: 3 })).toContain("completed (archived)");
});

test("--todo-v1 offers TodoWrite in place of the list tools", async () => {
  const { client, say, call } = await (await openWorkplace()).overStdio("2025", ["--todo-v1"]);
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(["TodoWrite", "TaskOutput", "TaskStop"]);
  const todos = [{ content: "Fix it", status: "in_progress", activeForm: "Fixing it" }];
  expect(await say("TodoWrite", { todos })).toContain("[>] Fix it");
  expect(await call("TaskCreate", { subject: "A" })).toMatchObject({ isError: true });
});
