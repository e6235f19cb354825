import { existsSync, writeFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { openTaskList } from "@tasks/core";
import { createRuntime, readDigest } from "@tasks/runtime";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, onTestFinished, test, vi } from "vitest";
import { serveHttp } from "../dist/index.js";

const bin = fileURLToPath(new URL("../dist/bin.js", import.meta.url));

async function project() {
  const cwd = scratchFolder();
  const list = await openTaskList({ dir: scratchFolder(), list: "demo", agent: "bob" });
  const runtime = createRuntime({ dir: list.settings.runsFolder });
  const words = [bin, "--dir", list.settings.dir, "--list", "demo", "--as", "alice"];
  onTestFinished(async () => {
    await Promise.allSettled((await runtime.list()).map((run) => runtime.stopTask(run.id)));
    await list.close();
  });

  async function connect(...flags: string[]) {
    const client = new Client({ name: "test", version: "1" });
    const transport = new StdioClientTransport({
      command: process.execPath,
      args: [...words, ...flags],
      cwd,
    });
    await client.connect(transport);
    onTestFinished(() => client.close());
    async function call(name: string, input = {}) {
      const { content } = await client.callTool({ name, arguments: input });
      return (content[0] as { text: string }).text;
    }
    const start = async (command: string) =>
      (await call("TaskRun", { command })).match(/b[0-9a-z]{8}/)?.[0] ?? "";
    return { client, call, start, pid: transport.pid as number };
  }
  return { cwd, list, runtime, words, connect };
}

test("the nine default tools are small, and TaskRun is not among them", async () => {
  const { client } = await (await project()).connect();
  const listed = await client.listTools();
  expect(listed.tools.map(({ name }) => name).slice(7)).toEqual(["TaskOutput", "TaskStop"]);
  expect(Buffer.byteLength(JSON.stringify(listed))).toBeLessThanOrEqual(6500);
});

test("runs outlive a server that is killed, and the next one lists and stops them", async () => {
  const { connect } = await project();
  const first = await connect("--allow-run");
  const ids = [await first.start("sleep 60"), await first.start("sleep 61")];
  process.kill(first.pid, "SIGKILL");
  const { call } = await connect();
  expect(await call("TaskOutput")).toBe(
    `${ids[1]} [running] sleep 61\n${ids[0]} [running] sleep 60`,
  );
  expect(await call("TaskStop", { task_id: ids[0] })).toContain("[killed]");
  expect(await call("TaskOutput")).toContain(`${ids[1]} [running]`);
});

test("a run's end rides on the next result of any tool, once", async () => {
  const { connect, runtime, cwd } = await project();
  const { call, start } = await connect("--allow-run");
  const id = await start("until test -e go; do sleep 0.02; done; echo built");
  writeFileSync(path.join(cwd, "go"), "");
  await runtime.wait(id);
  expect(await call("TaskList")).toMatch(
    /<task-notification>\n<task_id>b\w{8}<.*exit code 0.*built/s,
  );
  expect(await call("TaskList")).not.toContain("task-notification");
});

test("someone else's run that is blocked by a killed supervisor goes on at the next call", async () => {
  const { connect, runtime, cwd } = await project();
  const alice = await connect("--allow-run");
  const id = await alice.start("until test -e go; do sleep 0.02; done; seq 500000; touch end");
  const carol = await connect("--as", "carol");
  process.kill(Number.parseInt((await runtime.get(id))?.host ?? "", 10), "SIGKILL");
  writeFileSync(path.join(cwd, "go"), "");
  const hasEndedAfterCall = () =>
    carol.call("TaskList").then(() => existsSync(path.join(cwd, "end")));
  await expect.poll(hasEndedAfterCall).toBe(true);
});

test("a server digests completed work once its list has been idle", async () => {
  const { list, runtime } = await project();
  await list.complete((await list.create({ subject: "Pick a database" })).id, { result: "SQLite" });
  const realSetTimeout = setTimeout;
  const shortened: number[] = [];
  vi.stubGlobal("setTimeout", (callback: () => void, ms: number, ...more: []) => {
    if (ms >= 60_000) shortened.push(ms);
    return realSetTimeout(callback, ms >= 60_000 ? 10 : ms, ...more);
  });
  onTestFinished(() => void vi.unstubAllGlobals());
  const server = await serveHttp({ dir: list.settings.dir, list: "demo", port: 0 });
  onTestFinished(() => server.close());
  await expect.poll(() => readDigest(runtime.dir)?.text).toBe("- #1 Pick a database: SQLite");
  expect(shortened).toContain(5 * 60_000);
});

test("a run's output is a resource that reports its changes", async () => {
  const { connect, cwd } = await project();
  const { client, start } = await connect("--allow-run");
  const id = await start("until test -e go; do sleep 0.02; done; echo $((6 * 7)); sleep 60");
  const uri = `tasks://run/${id}/output`;
  expect((await client.listResources()).resources.map((each) => each.uri)).toContain(uri);
  const updated = new Promise((resolve) =>
    client.setNotificationHandler("notifications/resources/updated", resolve),
  );
  await client.subscribeResource({ uri });
  writeFileSync(path.join(cwd, "go"), "");
  expect(await updated).toMatchObject({ params: { uri } });
  expect((await client.readResource({ uri })).contents).toMatchObject([
    { text: expect.stringMatching(/\n {2}42$/) },
  ]);
});

test.for(["stdio", "HTTP"])("a monitor follows this server's list over %s", async (transport) => {
  const { list, runtime, words } = await project();
  async function overHttp() {
    const server = await serveHttp({
      dir: list.settings.dir,
      list: "demo",
      port: 0,
      token: "a-token-for-this-test",
    });
    onTestFinished(() => server.close());
    return { url: server.url, headers: { authorization: "Bearer a-token-for-this-test" } };
  }
  const server =
    transport === "HTTP" ? await overHttp() : { command: [process.execPath, ...words] };
  const { id } = await runtime.start({ type: "monitor_mcp", uri: "tasks://list", ...server });
  const output = async () => (await runtime.read(id)).output;
  await expect.poll(output).toContain("No tasks found");
  await list.create({ subject: "Watch me" });
  await expect.poll(output).toContain("#1 [pending] Watch me");
  expect((await runtime.stopTask(id)).run).toMatchObject({ status: "killed", changeCount: 1 });
});
