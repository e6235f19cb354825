import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { missingForClaudeCode, runWithClaudeCode } from "@tasks/test-support/claude-code";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { describe, expect, onTestFinished, test } from "vitest";
import { serveHttp } from "../dist/index.js";
import { bin, generations, initialize, openWorkplace, overHttp } from "./clients.js";

async function post(url: string, headers: object, body = JSON.stringify(initialize)) {
  const usual = {
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  const sent = request(url, { method: "POST", headers: { ...usual, ...headers }, agent: false });
  const [response] = await once(sent.end(body), "response");
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

describe("access", () => {
  test("only a small request with the token, from a known host and origin, is served", async () => {
    const { url, token } = await (await openWorkplace()).serve(["--allow-host", "Tasks.test"]);
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
    const authorization = `Bearer ${token}`;
    const statusOf = async (headers: object, body?: string) =>
      (await post(url, headers, body)).status;
    expect(await statusOf({ authorization })).toBe(200);
    expect(await post(url, {})).toMatchObject({
      status: 401,
      headers: { "www-authenticate": "Bearer" },
    });
    expect(await statusOf({ authorization: `${authorization}x` })).toBe(401);
    expect(await statusOf({ authorization, host: "other.test" })).toBe(403);
    expect(await statusOf({ authorization, origin: "http://other.test" })).toBe(403);
    expect(await statusOf({ authorization, host: "tasks.test:80" })).toBe(200);
    expect(await statusOf({ authorization, "content-length": 5_000_000 }, "")).toBe(413);
    expect(await statusOf({ authorization }, "{ oops")).toBe(400);
    expect((await post(`${url}?agent=%20`, { authorization })).body).toContain("must not be blank");
  });

  test("a token that is given is required, and is not printed", async () => {
    const { serve } = await openWorkplace();
    const server = await serve([], { TASKS_MCP_TOKEN: "s3cret" });
    expect(server.output.stdout).not.toContain("s3cret");
    expect((await post(server.url, { authorization: "Bearer s3cret" })).status).toBe(200);
  });

  test("a second server on the port says so, and the first exits on SIGTERM", async () => {
    const { serve, start } = await openWorkplace();
    const first = await serve();
    await (await overHttp(first, "2025")).subscribe("tasks://list");
    await (await overHttp(first, "2026", "a")).subscribe("tasks://list");
    const second = start(["--http", new URL(first.url).port]);
    expect(await second.exitCode).toBe(1);
    expect(second.output.stderr).toContain("is in use");
    first.child.kill("SIGTERM");
    expect(await first.exitCode).toBe(0);
  });
});

describe("identity", () => {
  test.each([
    ["2025", undefined, undefined],
    ["either", undefined, undefined],
    ["2026", "alice", "設計"],
  ] as const)(
    "agents that speak %s, named %s and %s, are told apart",
    async (generation, ...names) => {
      const { list, serve } = await openWorkplace();
      const server = await serve();
      await list.create({ subject: "A" });
      const first = await overHttp(server, generation, names[0]);
      const second = await overHttp(server, generation, names[1]);
      await first.say("TaskClaim");
      expect(await second.say("TaskUpdate", { taskId: 1, status: "in_progress" })).toContain(
        "[already_claimed]",
      );
      expect(await second.say("TaskUpdate", { taskId: 1, status: "completed" })).toContain(
        "[not_owner]",
      );
      expect(await first.say("TaskUpdate", { taskId: 1, status: "completed" })).toMatch(/^Updated/);
    },
  );

  test("a client that speaks only 2026 is told to name itself", async () => {
    const server = await (await openWorkplace()).serve();
    await expect(overHttp(server, "2026")).rejects.toThrow("?agent=NAME");
  });

  test("Claude Code, given no name, falls back to a session and gets one", async (context) => {
    skipIfMissing(context, missingForClaudeCode());
    const { dir, list } = await openWorkplace();
    await list.create({ subject: "A" });
    const tasks = {
      type: "http",
      url: "http://127.0.0.1:7410/mcp",
      headers: { Authorization: "Bearer t" },
    };
    // The port is in a network namespace that ends, with the server, when the command does.
    const script = `mkfifo ready; node "$1" --http 7410 --token t --dir . --list demo > ready &
      read -r _ < ready; claude -p Work --mcp-config "$2" --allowedTools mcp__tasks`;
    const steps = [
      { name: "mcp__tasks__TaskClaim", input: {} },
      { name: "mcp__tasks__TaskUpdate", input: { taskId: "1", status: "completed" } },
    ];
    const { conversations } = await runWithClaudeCode(
      ["sh", "-c", script, "sh", bin, JSON.stringify({ mcpServers: { tasks } })],
      { cwd: dir, scripts: [{ when: "Work", steps }] },
    );
    expect(conversations[0]?.results.map(({ text }) => text)).toEqual([
      expect.stringMatching(/^Claimed task #1: A.*Owner: agent-/s),
      "Updated task #1 status",
    ]);
  });

  test("a session that ends gives its tasks back", async () => {
    const { list, serve } = await openWorkplace();
    await list.create({ subject: "A" });
    const { say, transport } = await overHttp(await serve(), "2025");
    await say("TaskClaim");
    await transport.terminateSession();
    expect(await list.get(1)).toMatchObject({ stage: "ready" });
  });
});

test.each(generations)(
  "in %s a claim lapses with silence, and waiting is not silence",
  async (generation) => {
    const { list, serve } = await openWorkplace();
    const server = await serve(["--lease", "2s"]);
    await list.create({ subject: "A" });
    const first = await overHttp(server, generation, "first");
    const second = await overHttp(server, generation, "second");
    await first.say("TaskClaim");
    const taking = second.say("TaskClaim", { wait: 50_000 });
    await first.say("TaskClaim", { wait: 3000 });
    expect(await list.get(1)).toMatchObject({ owner: "first", stage: "in_progress" });
    expect(await taking).toMatch(/^Claimed task #1/);
    expect(await first.say("TaskUpdate", { taskId: 1, status: "completed" })).toContain(
      "[not_owner]",
    );
  },
);

test.each(["ended", "cut off"])(
  "a named agent whose session was %s renews its claims from the next",
  async (ending) => {
    const { list, serve } = await openWorkplace();
    const server = await serve(["--lease", "1s"]);
    await list.create({ subject: "A" });
    const first = await overHttp(server, "2025", "alice");
    await first.say("TaskClaim");
    if (ending === "ended") await first.transport.terminateSession();
    await first.client.close();
    const lapsesAt = async () => Date.parse((await list.get(1))?.claim?.expiresAt ?? "");
    const before = await lapsesAt();
    const second = await overHttp(server, "2025", "alice");
    await expect.poll(() => second.say("TaskList").then(lapsesAt)).toBeGreaterThan(before);
  },
);

test("a client that is still sending an oversized request is told the limit", async () => {
  const { say } = await overHttp(await (await openWorkplace()).serve(), "2025");
  const oversized = say("TaskCreate", { subject: "A", description: "d".repeat(20_000_000) });
  await expect(oversized).rejects.toThrow("at most 4 MB");
  expect(await say("TaskList")).toBe("No tasks found");
});

test("a wait whose connection is cut claims nothing", async () => {
  const { list, serve } = await openWorkplace();
  const server = await serve();
  const [leaving, staying] = [await overHttp(server, "2025"), await overHttp(server, "2025")];
  const waiting = leaving.say("TaskClaim", { wait: 50_000 });
  await leaving.say("TaskList");
  await leaving.client.close();
  await expect(waiting).rejects.toThrow();
  await staying.say("TaskClaim", { wait: 100 });
  await list.create({ subject: "A" });
  await staying.say("TaskClaim", { wait: 100, label: "none" });
  expect(await list.get(1)).toMatchObject({ stage: "ready" });
});

test("a full server forgets idle agents, never one at work", async () => {
  const { dir, list } = await openWorkplace();
  const running = await serveHttp({ dir, list: "demo", port: 0, token: "t", maxAgents: 2 });
  onTestFinished(() => running.close());
  const server = { url: running.url, token: "t" };
  await list.plan([{ subject: "A" }, { subject: "B" }]);
  const working = await overHttp(server, "2025");
  await working.say("TaskClaim");
  const idle = await overHttp(server, "2025");
  const newcomer = await overHttp(server, "2026", "newcomer");
  await expect(idle.say("TaskList")).rejects.toThrow("session has ended");
  await newcomer.say("TaskClaim");
  await expect(overHttp(server, "2025")).rejects.toThrow("full");
  expect(await working.say("TaskUpdate", { taskId: 1, status: "completed" })).toMatch(/^Updated/);
});

test("one agent's unclosed sessions do not evict or lock out other agents", async () => {
  const { dir, list } = await openWorkplace();
  const running = await serveHttp({ dir, list: "demo", port: 0, token: "t", maxAgents: 4 });
  onTestFinished(() => running.close());
  const server = { url: running.url, token: "t" };
  await list.create({ subject: "A" });
  const idle = await overHttp(server, "2025", "carol");
  let alice = await overHttp(server, "2025", "alice");
  await alice.say("TaskClaim");
  for (let count = 0; count < 10; count++) alice = await overHttp(server, "2025", "alice");
  const bob = await overHttp(server, "2025", "bob");
  for (const { say } of [bob, idle]) expect(await say("TaskList")).toContain("(alice)");
  expect(await alice.say("TaskUpdate", { taskId: 1, status: "completed" })).toMatch(/^Updated/);
});
