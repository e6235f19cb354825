import { execFileSync, spawn, spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import path from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { missingPostgres, PostgresServer } from "@tasks/test-support/postgres";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { bin, program } from "./program.js";

let server: PostgresServer;
beforeAll(async () => {
  if (!missingPostgres()) server = await PostgresServer.create({ fsync: "off" });
});
beforeEach((context) => skipIfMissing(context, missingPostgres()));
afterAll(() => server?.remove());

/** Makes programs that share an empty database, and have a home each, as on different machines. */
function machines() {
  const url = server.url(server.createDatabase());
  return () => program({ env: { TASKS_DATABASE_URL: url } });
}

function filesUnder(folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.join(entry.parentPath, entry.name));
}

const session = [
  "add Schema -p 1 --label db",
  "add API --after 1 --owner bob",
  "add Docs",
  "add Examples --parent 3",
  "update 1 --after 2",
  "ready",
  "claim --label db --lease 30m",
  "claim 1 --as carol",
  "note 1 Halfway",
  "done 1 --result Tables",
  "inbox --as bob",
  "claim --as bob --one-at-a-time",
  "release --owner bob",
  "list --search halfway",
  "archive",
  "show 2",
  "restore 1",
  "delete 4",
  "graph",
  "prime",
  "doctor",
  "reset",
  "list --archived",
  "claim",
  "log",
];

test("every list command answers as it does on files, and writes no task to disk", async () => {
  const [files, database] = [program(), machines()()];
  const timeless = (answer: unknown) => JSON.stringify(answer).replace(/\d{4}-[\d:.T-]+Z/g, "TIME");
  for (const line of session) {
    const answers = await Promise.all([files, database].map(({ json }) => json(line.split(" "))));
    expect(answers[0].exit, line).not.toBe(2);
    expect(JSON.parse(timeless(answers[1])), line).toEqual(JSON.parse(timeless(answers[0])));
  }
  expect((await database.json(["lists"])).lists).toEqual((await files.json(["lists"])).lists);
  expect(filesUnder(database.home)).toEqual([]);
});

test("export and import move a list into a database and out again", async () => {
  const [source, database, target] = [program(), machines()(), program()];
  const list = await source.open();
  await list.plan([
    { key: "a", subject: "Done", metadata: { z: 1, a: "\u0000" } },
    { subject: "Next", blockedBy: ["a"] },
    { subject: "Deleted" },
  ]);
  await list.complete(1, { result: "Yes" });
  await list.delete(3);
  await list.archive();

  const { stdout: backup } = await source.run(["export"]);
  for (const next of [database, target]) {
    expect(await next.json(["import", "-"], { input: backup })).toMatchObject({ created: 2 });
    expect((await next.run(["export"])).stdout).toBe(backup);
  }
  expect((await database.json(["claim"])).task.blockerResults).toMatchObject([{ result: "Yes" }]);
  expect((await database.json(["add", "New"])).task.id).toBe("4");
});

test("an agent waiting in the MCP server gets a task that another machine adds", async () => {
  const machine = machines();
  const [here, there] = [machine(), machine()];
  const client = new Client({ name: "test", version: "1" });
  onTestFinished(() => client.close());
  const env = here.env as Record<string, string>;
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [bin, "mcp"], env, cwd: here.cwd }),
  );
  const claim = client.callTool({ name: "TaskClaim", arguments: { wait: 30_000 } });
  await there.run(["add", "From afar"]);
  expect((await claim).content).toMatchObject([
    { text: expect.stringContaining("Claimed task #1") },
  ]);
  await client.close();
  await expect.poll(async () => (await there.json(["show", "1"])).task.stage).toBe("abandoned");
});

test("watch and board follow changes from another machine, through a restart", async () => {
  const machine = machines();
  const [here, there] = [machine(), machine()];
  const [watch, board] = [here.start(["watch"]), here.start(["board", "--json"])];
  await expect.poll(() => board.output.stdout).toContain("\n");
  await expect.poll(() => watch.output.stdout).toContain("0/0 done");
  const { body } = await fetch(JSON.parse(board.output.stdout).url.replace("/?", "/api/events?"));
  const events: Uint8Array[] = [];
  const collector = new WritableStream({ write: (data) => void events.push(data) });
  body?.pipeTo(collector).catch(() => {});

  const addAndSee = async (subject: string) => {
    await there.run(["add", subject]);
    await expect.poll(() => watch.output.stdout).toContain(`[ready] ${subject}`);
    await expect.poll(() => Buffer.concat(events).toString()).toContain(subject);
  };
  await addAndSee("Before");
  await server.kill();
  await server.start();
  await addAndSee("After");
  for (const { child } of [watch, board]) child.kill("SIGINT");
  expect((await board.ended).code).toBe(0);
  expect((await watch.ended).stderr).toBe("");
});

test("workers on two machines share a list, and each keeps its own runs", async () => {
  const machine = machines();
  const workers = [machine(), machine()] as const;
  const [first] = workers;
  const plan = path.join(first.cwd, "plan.md");
  writeFileSync(plan, Array.from({ length: 12 }, (_, at) => `- [ ] Task ${at + 1}\n`).join(""));
  await first.run(["import", plan]);

  const reports = await Promise.all(workers.map(({ json }) => json(["work", "--run", "true"])));
  expect(reports.flatMap(({ completed }) => completed)).toHaveLength(12);
  for (const [at, worker] of workers.entries()) {
    const { runs } = await worker.json(["ps", "--all"]);
    expect(runs).toHaveLength(reports[at].completed.length);
    const written = filesUnder(worker.home).map((file) => readFileSync(file, "utf8"));
    expect(written.join()).not.toContain(PostgresServer.password);
  }
  expect((await first.json(["show", "12"])).task.attempts).toMatchObject([{ machine: hostname() }]);
});

test("a wrong password is a clear error that does not show it", async () => {
  const url = server.url().replace(PostgresServer.password, "hunter2");
  const { code, stdout, stderr } = await program().run(["list", "--database-url", url]);
  expect([code, stdout]).toEqual([1, ""]);
  expect(stderr).toContain("password authentication failed");
  expect(stderr).not.toContain("hunter2");
});

const mcpBin = path.join(bin, "../../../mcp/dist/bin.js");

test.for([
  ["tasks", [bin, "watch"]],
  ["tasks-mcp", [mcpBin]],
] as const)("%s repeats no URL in an error or in the process list", async ([, words]) => {
  const { env, cwd } = program();
  const misplaced = spawnSync(process.execPath, [...words, server.url()], { env, cwd });
  expect(misplaced.status).toBe(2);
  expect(String(misplaced.stderr)).not.toContain(PostgresServer.password);

  const child = spawn(process.execPath, [...words, "--database-url", server.url()], { env, cwd });
  onTestFinished(() => void child.kill("SIGKILL"));
  const commandLine = () => String(execFileSync("ps", ["-ww", "-o", "args=", `${child.pid}`]));
  await expect.poll(commandLine).toMatch(/^tasks(-mcp)?\s*$/);
});
