import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "@tasks/test-support/scratch";
import { describe, expect, test } from "vitest";
import { type AgentMessage, git } from "../src/index.js";
import {
  fixture,
  kill,
  scratchRuntime,
  startElsewhere,
  uniqueSleep,
  untilOutput,
} from "./setting.js";

function acp(steps: object[], agent = {}, more = {}) {
  return {
    type: "local_agent" as const,
    prompt: JSON.stringify(steps),
    agent: {
      protocol: "acp" as const,
      command: [process.execPath, fixture("acp-agent.mjs")],
      ...agent,
    },
    ...more,
  };
}

function stream(messages: AgentMessage[]) {
  async function* play() {
    yield* messages;
  }
  return {
    type: "local_agent" as const,
    prompt: "go",
    agent: { protocol: "stream" as const, messages: play },
  };
}

describe("an ACP agent", () => {
  test("gives its last words as the result, with progress and tokens", async () => {
    const runtime = scratchRuntime();
    const counts = new Set<number>();
    runtime.subscribe(
      ({ kind, run }) =>
        kind === "progress" && "progress" in run && counts.add(run.progress.toolUseCount),
    );
    const run = await runtime.run(
      acp([
        { say: "Let me look." },
        { tool: { title: "Find it", kind: "search" } },
        { tool: { title: "Read it", kind: "read" } },
        { update: { sessionUpdate: "usage_update", used: 900, size: 2000 } },
        {
          update: {
            sessionUpdate: "plan",
            entries: [{ content: "Look", status: "in_progress", priority: "high" }],
          },
        },
        { say: "All " },
        { say: "done" },
        { respond: { stopReason: "end_turn", usage: { inputTokens: 5, outputTokens: 40 } } },
      ]),
    );
    expect(run).toMatchObject({ status: "completed", result: "All done", sessionId: "session-1" });
    expect(run.progress).toMatchObject({
      tokenCount: 940,
      summary: "Look",
      recentActivities: [
        { description: "Find it", isSearch: true, isRead: false },
        { description: "Read it", isSearch: false, isRead: true },
      ],
    });
    expect([...counts]).toEqual([0, 1, 2]);
    expect((await runtime.read(run.id)).output).toBe(
      "Let me look.\n> Find it\n> Read it\nAll done",
    );
  });

  test("gets its folder, arguments, variables and MCP servers", async () => {
    const cwd = scratchFolder();
    const mcpServers = { tasks: { command: "tasks", args: ["mcp"], env: { A: "1" } } };
    const more = { cwd, mcpServers, env: { SHADE: "red" } };
    const command = `${process.execPath} ${fixture("acp-agent.mjs")}`;
    const run = await scratchRuntime().run(
      acp([{ describe: true }], { command, args: ["a b"] }, more),
    );
    expect(JSON.parse(run.result ?? "")).toMatchObject({
      cwd,
      argv: ["a b"],
      color: "red",
      mcpServers: [
        { name: "tasks", command: "tasks", args: ["mcp"], env: [{ name: "A", value: "1" }] },
      ],
    });
  });

  test("may read, and do only what else it is allowed", async () => {
    const runtime = scratchRuntime();
    const tools = [
      { title: "read", kind: "read" },
      { title: "edit", kind: "edit" },
      { title: "mcp__tasks__TaskGet", kind: "other" },
      { title: "mcp__tasks__Lookalike", kind: "execute" },
      { title: "mcp__stranger__Tool" },
    ];
    const mcpServers = { tasks: { command: "x", trusted: true }, stranger: { command: "x" } };
    const steps = tools.map((tool) => ({ tool, ask: true }));
    const run = await runtime.run(acp(steps, { allow: ["edit"] }, { mcpServers }));
    expect((await runtime.read(run.id)).output.match(/(?<==)\w+/g)).toEqual([
      "allow_once",
      "allow_once",
      "allow_once",
      "reject_once",
      "reject_once",
    ]);
    expect(await runtime.run(acp([steps[1]]))).toMatchObject({
      result: "edit=reject_once\n",
      deniedTools: ["edit"],
    });
  });

  test("may call a trusted server's tools, however it names them, and no lookalike", async () => {
    const gemini = (name: string) => ({ "gemini-cli": { mcp: { server_name: name } } });
    const codex = { kind: "execute", _meta: { is_mcp_tool_call: true } };
    const ours = [
      { title: "TaskGet(taskId: 1)", kind: "other", _meta: gemini("tasks") },
      { ...codex, title: "tasks: TaskGet", rawInput: { server: "tasks" } },
      { title: "tasks_TaskGet", kind: "other" },
    ];
    const lookalikes = [
      { title: "TaskGet(taskId: 1)", kind: "other", _meta: gemini("stranger") },
      { title: "tasks_TaskGet", kind: "other", _meta: gemini("stranger") },
      { ...codex, title: "tasks: TaskGet", rawInput: { server: "stranger" } },
      { title: "tasks: TaskGet", kind: "execute", rawInput: { server: "tasks" } },
      { title: "tasks_TaskGet", kind: "execute" },
      { title: "tasks_extra_TaskGet", kind: "other" },
    ];
    const mcpServers = { tasks: { command: "x", trusted: true }, stranger: { command: "x" } };
    const steps = [...ours, ...lookalikes].map((tool) => ({ tool, ask: true }));
    const runtime = scratchRuntime();
    const run = await runtime.run(acp(steps, {}, { mcpServers }));
    expect((await runtime.read(run.id)).output.match(/(?<==)\w+/g)).toEqual([
      ...ours.map(() => "allow_once"),
      ...lookalikes.map(() => "reject_once"),
    ]);
  });

  test("resumes a session without recording its history, or says that it cannot", async () => {
    const runtime = scratchRuntime();
    const resume = (args: string[]) =>
      runtime.run(acp([{ say: "New" }], { args }, { resume: "old" }));
    const run = await resume(["--can-load"]);
    expect(run).toMatchObject({ status: "completed", sessionId: "old", result: "New" });
    expect((await runtime.read(run.id)).output).toBe("New");
    expect(await resume([])).toMatchObject({ status: "failed", failure: { kind: "session" } });
  });

  test("whose session is full says so", async () => {
    const run = await scratchRuntime().run(acp([{ fail: "Prompt is too long" }]));
    expect(run.failure).toEqual({ kind: "context" });
    const full = [{ respond: { stopReason: "max_tokens" } }];
    const gemini = await scratchRuntime().run(acp(full, {}, { env: { AGENT_NAME: "gemini-cli" } }));
    expect(gemini.failure).toEqual({ kind: "context" });
  });

  test("gets one follow-up, whose empty answer is not replaced by the first", async () => {
    const end = { respond: { stopReason: "end_turn", usage: { inputTokens: 5, outputTokens: 2 } } };
    const results: string[] = [];
    const followUp = async (result: string) => {
      results.push(result);
      return JSON.stringify([end]);
    };
    const run = await scratchRuntime().run(acp([{ say: "Shall I?" }, end], {}, { followUp }));
    expect(results).toEqual(["Shall I?"]);
    expect(run).toMatchObject({
      status: "completed",
      followedUp: true,
      result: undefined,
      usage: { inputTokens: 10, outputTokens: 4 },
    });
  });

  test("fails when it is silent for too long", async () => {
    const run = await scratchRuntime().run(acp([{ hang: true }], {}, { idleTimeoutMs: 300 }));
    expect(run).toMatchObject({ status: "failed", endReason: "idle" });
  });

  test("is cancelled on stop, leaves no child, and gives its partial result", async () => {
    const runtime = scratchRuntime();
    const { sleep, count } = uniqueSleep();
    const { id } = await runtime.start(
      acp([{ sh: `setsid ${sleep} &` }, { say: "Half done" }, { hang: true }]),
    );
    await untilOutput(runtime, id, "Half done");
    await expect.poll(count).toBe(1);
    const { run } = await runtime.stopTask(id);
    expect([run.status, run.error, count()]).toEqual(["killed", undefined, 0]);
    expect((await runtime.takeNotifications())[0].summary).toContain("Half done");
  });

  test("can be stopped after its host was killed", async () => {
    const runtime = scratchRuntime();
    const { sleep, count } = uniqueSleep();
    const { id, host } = await startElsewhere(runtime.dir, acp([{ sh: sleep }]));
    await expect.poll(count).toBe(1);
    await kill(host);
    expect([(await runtime.stopTask(id)).run.status, count()]).toEqual(["killed", 0]);
  });

  test.for([
    [acp([{ crash: "out of quota" }]), /code 7.*out of quota/],
    [acp([], { args: ["--future"] }), /ACP version 99/],
    [acp([{ reject: true }]), /Authentication required/],
    [acp([{ respond: { stopReason: "refusal" } }]), /refusal/],
    [acp([], { command: ["no-such-agent"] }), /no-such-agent: command not found/],
    [acp([], { command: "yes garbage" }), /not JSON.*garbage/],
  ] as const)("that fails in way %# has the cause recorded", async ([spec, cause]) => {
    expect(await scratchRuntime().run(spec)).toMatchObject({
      status: "failed",
      error: expect.stringMatching(cause),
    });
  });
});

describe("a message stream", () => {
  const usage = (input: number, output: number) => ({
    input_tokens: input,
    cache_creation_input_tokens: 10,
    cache_read_input_tokens: 100,
    output_tokens: output,
  });

  test("counts the latest input, each message's output once, and the last five activities", async () => {
    const greps = [1, 2, 3, 4, 5, 6].map((number) => ({
      type: "assistant",
      message: {
        id: "first",
        usage: usage(1000, 7),
        content: [
          { type: "tool_use", id: `use-${number}`, name: "Grep", input: { pattern: `p${number}` } },
        ],
      },
    }));
    const answer = {
      type: "assistant",
      message: { id: "second", usage: usage(2000, 30), content: "Found it" },
    };
    const run = await scratchRuntime().run(stream([...greps, greps[0], answer]));
    expect(run).toMatchObject({ status: "completed", result: "Found it" });
    expect(run.usage).toEqual({ inputTokens: 1110 + 2110, outputTokens: 37 });
    expect(run.progress).toMatchObject({ toolUseCount: 6, tokenCount: 2110 + 37 });
    expect(run.progress.recentActivities.map(({ description }) => description)).toEqual(
      [2, 3, 4, 5, 6].map((number) => `Grep: p${number}`),
    );
  });

  test("goes by its last result", async () => {
    const results = [
      { type: "result", result: "fine" },
      { type: "result", subtype: "success", is_error: true, result: "Not logged in" },
    ];
    expect(await scratchRuntime().run(stream(results))).toMatchObject({
      status: "failed",
      error: "Not logged in",
    });
  });

  test.for([
    [{ stop_reason: "refusal" }, undefined],
    [{ terminal_reason: "hook_stopped" }, undefined],
    [{ is_error: true, api_error_status: 400, result: "Prompt is too long" }, "context"],
    [{ is_error: true, api_error_status: 400, result: "Credit balance is too low" }, "auth"],
    [{ is_error: true, api_error_status: 529, result: "Overloaded" }, "outage"],
    [{ is_error: true, result: "API Error: Unable to connect to API" }, "outage"],
    [{ is_error: true, api_error_status: 404, result: "No such thing" }, "model"],
  ] as const)("fails on the result %j", async ([fields, kind]) => {
    const run = await scratchRuntime().run(stream([{ type: "result", ...fields }]));
    expect([run.status, run.failure?.kind]).toEqual(["failed", kind]);
  });

  test("leaves the earlier runs' usage out of a session's totals", async () => {
    const modelUsage = { model: { inputTokens: 30, cacheReadInputTokens: 70, outputTokens: 9 } };
    const run = await scratchRuntime().run({
      ...stream([{ type: "result", modelUsage, total_cost_usd: 1.5 }]),
      resume: "old",
      priorUsage: { inputTokens: 60, outputTokens: 5, costUsd: 1 },
    });
    expect(run.usage).toEqual({ inputTokens: 40, outputTokens: 4, costUsd: 0.5 });
  });

  test("is aborted on stop", async () => {
    const runtime = scratchRuntime();
    async function* messages({ signal }: { signal: AbortSignal }) {
      yield { type: "assistant", message: { content: "So far" } };
      await new Promise((resolve) => signal.addEventListener("abort", resolve));
    }
    const { id } = await runtime.start({ ...stream([]), agent: { protocol: "stream", messages } });
    await untilOutput(runtime, id, "So far");
    expect((await runtime.stopTask(id)).run).toMatchObject({ status: "killed", result: "So far" });
  });
});

test("a claude that prints garbage and exits well has still failed", async () => {
  const agent = { protocol: "claude" as const, command: ["sh", "-c", "echo '{oops'"] };
  const run = await scratchRuntime().run({ type: "local_agent", prompt: "go", agent });
  expect(run).toMatchObject({
    status: "failed",
    error: expect.stringMatching(/no result.*\{oops/),
  });
});

test("an agent that gives its result and does not exit is ended, and its work counts", async () => {
  const { sleep, count } = uniqueSleep();
  const script = `echo '{"type": "result", "result": "Done"}'; exec ${sleep}`;
  const agent = { protocol: "claude" as const, command: ["sh", "-c", script] };
  const run = await scratchRuntime().run({ type: "local_agent", prompt: "go", agent });
  expect([run.status, run.result, count()]).toEqual(["completed", "Done", 0]);
});

test("time spent paused is not idle time", async () => {
  const runtime = scratchRuntime();
  const agent = { protocol: "claude" as const, command: ["sh", "-c", uniqueSleep().sleep] };
  const spec = { type: "local_agent" as const, prompt: "go", agent, idleTimeoutMs: 500 };
  const { id } = await runtime.start(spec);
  await runtime.pause(id);
  // The same agent, started later and not paused, shows that the time has passed.
  expect(await runtime.run(spec)).toMatchObject({ endReason: "idle" });
  expect((await runtime.resume(id)).status).toBe("running");
  expect(await runtime.wait(id)).toMatchObject({ endReason: "idle" });
});

test("a worktree keeps an agent's changes off the checkout, and goes if there are none", async () => {
  const runtime = scratchRuntime();
  const cwd = scratchFolder();
  writeFileSync(path.join(cwd, "a"), "old\n");
  await git(cwd, ["init"]);
  await git(cwd, ["add", "a"]);
  await git(cwd, ["-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-m", "first"]);

  const busy = await runtime.run(acp([{ sh: "echo new > a" }], {}, { cwd, worktree: true }));
  expect(await git(cwd, ["show", `${busy.worktree?.branch}:a`])).toBe("new");
  expect(readFileSync(path.join(cwd, "a"), "utf8")).toBe("old\n");

  const idle = await runtime.run(acp([], {}, { cwd, worktree: true }));
  expect(idle).toMatchObject({ status: "completed", worktree: undefined });
  await runtime.clean();
  const kept = [busy.id, `${busy.id}.state`, `${busy.id}.used`];
  expect(readdirSync(path.join(runtime.dir, "worktrees"))).toEqual(kept);
  expect(existsSync(busy.worktree?.path ?? "")).toBe(true);
});
