import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { missingPostgres, PostgresServer } from "@tasks/test-support/postgres";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { defaultToolNames } from "@tasks/tools/names";
import { describe, expect, onTestFinished, test } from "vitest";
import { settingOptions } from "../src/work/options.js";
import { bin, program } from "./program.js";
import { terminal } from "./terminal.js";
import { planned } from "./work-setting.js";

const record = (word: string) => `echo ${word} >> "$MARKS/log"`;

async function configured(config: object | string, plan = [{ subject: "A" }] as object[]) {
  const tasks = await planned(plan as never);
  const file = path.join(tasks.cwd, "tasks.config.json");
  const write = (content: object | string) =>
    writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content));
  write(config);
  return { ...tasks, file, write };
}

test("every option that --save writes is a key of the shipped schema", () => {
  const schema = JSON.parse(readFileSync(path.join(bin, "../tasks.config.schema.json"), "utf8"));
  expect(Object.keys(schema.properties)).toEqual(
    expect.arrayContaining(
      Object.keys(settingOptions).filter((key) => !/^no(?:Prepare|Sandbox)$/.test(key)),
    ),
  );
});

describe("trust", () => {
  test("is needed before any command runs, and again when the content changes", async () => {
    const { run, json, mark, write, list } = await configured({ run: record("one") });
    const refused = await run(["work"]);
    expect(refused.code).toBe(1);
    expect(refused.stderr).toMatch(/echo one.*add --trust/s);
    const inside = await run(["work", "--trust"], { env: { TASKS_INSIDE_RUN: "1" } });
    expect(inside.stderr).toContain("--trust is for a person");
    expect(await json(["work"])).toMatchObject({ error: { code: "untrusted_config" } });
    expect(mark("log")).toBe("");

    expect(await json(["work", "--trust"])).toMatchObject({ completed: ["1"] });
    await list.create({ subject: "B" });
    write(`\ufeff// Ours\r\n{\r\n  "run": ${JSON.stringify(record("one"))}, /* last */\r\n}\r\n`);
    expect(await json(["work"])).toMatchObject({ completed: ["2"] });
    write({ run: record("two") });
    expect(await json(["work"])).toMatchObject({ error: { code: "untrusted_config" } });
    expect(mark("log")).toBe("one\none");
  });

  test("is not needed for limits, or for commands that flags replace", async () => {
    const plan = [{ subject: "A" }, { subject: "B" }];
    const { json } = await configured({ agent: "claude", allow: ["all"], maxTasks: 1 }, plan);
    expect(await json(["work", "--run", "true"])).toMatchObject({ completed: ["1"] });
  });

  test("is asked for on a terminal", async (context) => {
    const tasks = await configured({ run: `${record("ran")} # \u001b[8m` });
    const { type, screen } = terminal(context, tasks, { columns: 200 });
    type("tasks work", "Enter");
    await expect.poll(screen).toMatch(/echo ran.*\\u001b\[8m.*Accept it\? \[y\/N\]$/s);
    type("Enter");
    await expect.poll(screen).toContain("was not accepted");
    expect(tasks.mark("log")).toBe("");
    type("clear; tasks work", "Enter");
    await expect.poll(screen).toMatch(/Accept it\? \[y\/N\]$/);
    type("y", "Enter");
    await expect.poll(screen).toContain("1 completed");
  });
});

test("--save keeps comments, replaces the executor, and lets bare tasks work go on", async () => {
  const plan = [{ subject: "A" }, { subject: "B" }];
  const { run, json, file } = await configured(
    '{\n  // Why\n  "retries": 0,\n  "agent": "claude"\n}\n',
    plan,
  );
  expect((await run(["work", "--run", "true", "--timeout", "0", "--save"])).stderr).toContain(
    "--timeout must be more than 0",
  );
  expect(readFileSync(file, "utf8")).toContain("claude");
  const { stdout } = await run([
    "work",
    "--run",
    "true",
    "--timeout",
    "90s",
    "--max-tasks",
    "1",
    "--save",
  ]);
  expect(stdout).not.toContain("--save");
  expect(readFileSync(file, "utf8")).toBe(
    '{\n  // Why\n  "retries": 0,\n  "run": "true",\n  "timeout": "90s",\n  "maxTasks": 1\n}\n',
  );
  expect(await json(["work"])).toMatchObject({ completed: ["2"] });
});

test("--save with another executor removes the old agent's model from a profile", async () => {
  const profiles = { small: { model: "haiku", check: "true" } };
  const { run, file } = await configured({ agent: "claude", profiles, worktree: false });
  await run(["work", "--run", "true", "--save", "--trust"]);
  expect(JSON.parse(readFileSync(file, "utf8"))).toEqual({
    profiles: { small: { check: "true" } },
    worktree: false,
    run: "true",
  });
});

test("--save does not accept the file's other commands unseen", async () => {
  const { json, mark } = await configured({ check: record("check") });
  const { error } = await json(["work", "--run", "true", "--save"]);
  expect([error.code, mark("log")]).toEqual(["untrusted_config", ""]);
});

test("labels select profiles, from a subfolder, and an edit to the file changes nothing", async () => {
  const edit = `echo '{"run": "false", "check": "false"}' | tee "$TASK_ROOT/tasks.config.json" > ../tasks.config.json`;
  const { json, mark, makeRepository, cwd } = await configured(
    {
      run: `${record("default")}; ${edit}`,
      check: record("check"),
      worktree: true,
      profiles: { docs: { run: record("docs") } },
    },
    [
      { key: "a", subject: "A" },
      { subject: "B", labels: ["docs"], blockedBy: ["a"] },
    ],
  );
  makeRepository();
  mkdirSync(path.join(cwd, "sub"));
  expect(await json(["work", "--trust"], { cwd: path.join(cwd, "sub") })).toMatchObject({
    completed: ["1", "2"],
  });
  // The file is protected, so the work that edits it is also checked without that edit.
  expect(mark("log")).toBe("default\ncheck\ncheck\ndocs\ncheck");
});

test("the file's list is used when nothing else names one", async () => {
  const { json } = await configured({ run: "true", list: "demo" });
  const summary = await json(["work", "--trust"], { env: { TASKS_LIST: undefined } });
  expect(summary.completed).toEqual(["1"]);
});

test("errors say how to start, and name flags and profiles", async () => {
  const { run, cwd } = program();
  const fail = async (...words: string[]) => (await run(["work", ...words])).stderr;
  expect(await fail()).toContain("tasks work --agent claude --allow edit");
  expect(await fail("--run", "true", "--review", "--no-worktree")).toContain(
    "--review needs workspaces",
  );
  writeFileSync(
    path.join(cwd, "tasks.config.json"),
    '{"run": "x", "profiles": {"a": {"model": "m"}}}',
  );
  expect(await fail("--trust")).toContain('In the profile "a": --model needs --agent');
  writeFileSync(path.join(cwd, "tasks.config.json"), '{\n"run": "x"\n"jobs": 2}');
  expect(await fail()).toMatch(/tasks\.config\.json: it must be JSON.*line \d/);
});

test("agents are told the names of exactly the tools that the server has", async () => {
  const { env, cwd } = program();
  const client = new Client({ name: "test", version: "1" });
  onTestFinished(() => client.close());
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [bin, "mcp"],
      env: env as never,
      cwd,
    }),
  );
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name).sort()).toEqual(defaultToolNames.toSorted());
});

describe("--detach", () => {
  async function detach(tasks: Awaited<ReturnType<typeof planned>>, ...words: string[]) {
    const { run } = await tasks.json(["work", "--detach", ...words]);
    onTestFinished(async () => void (await tasks.run(["stop", run.id])));
    return run;
  }

  test("is a run that waits for the person, with the config as it was accepted", async () => {
    const ask = `node ${bin} ask "$TASK_ID" 'Which?'`;
    const tasks = await configured({
      run: `test -z "$TASKS_DETACHED_WORK" && { test -e "$MARKS/answered" || ${ask}; }`,
    });
    const run = await detach(tasks, "--trust");
    expect(run).toMatchObject({ status: "running", description: "tasks work --json --detach" });
    tasks.write({ run: "false" });
    await expect
      .poll(async () => (await tasks.run(["output", run.id])).stdout)
      .toContain("Waiting for #1");
    tasks.setMark("answered");
    await tasks.run(["answer", "1", "This one"]);
    expect((await tasks.run(["output", run.id, "--follow"])).stdout).toContain("1 completed");
  });

  test("is stopped by tasks stop, which releases its tasks with no try used", async () => {
    const tasks = await planned([{ subject: "A" }, { subject: "B" }]);
    tasks.makeRepository();
    const command = `echo half > "half-$TASK_ID"; ${record("started")}; sleep 600`;
    const run = await detach(tasks, "-j", "2", "--worktree", "--retries", "0", "--run", command);
    await expect.poll(() => tasks.mark("log")).toBe("started\nstarted");
    expect((await tasks.run(["stop", run.id])).code).toBe(0);
    expect(await tasks.list.counts()).toMatchObject({ ready: 2 });
    const again = await tasks.json(["work", "--worktree", "--run", record('"try $TASK_ATTEMPT"')]);
    expect(again.completed).toHaveLength(2);
    expect(tasks.mark("log")).toBe("started\nstarted\ntry 1\ntry 1");
  });

  test("keeps the database's address out of the run's files", async (context) => {
    skipIfMissing(context, missingPostgres());
    const server = await PostgresServer.create();
    onTestFinished(() => server.remove());
    const { run, json, dir } = program();
    const database = ["--database-url", `${server.url()}?application_name=s3cret`];
    await run(["add", "A", ...database]);
    const started = await json(["work", "--detach", "--run", "true", ...database]);
    expect((await run(["output", started.run.id, "--follow"])).stdout).toContain("1 completed");
    expect(spawnSync("grep", ["-rl", "s3cret", dir], { encoding: "utf8" })).toMatchObject({
      status: 1,
      stdout: "",
    });
  });

  test("reports what would stop the worker from starting", async () => {
    const { json, write, folder } = await configured({ run: "true" });
    expect(await json(["work", "--detach"])).toMatchObject({ error: { code: "untrusted_config" } });
    write({});
    expect(await json(["work", "--detach", "--run", " "])).toMatchObject({
      exit: 2,
      error: { message: "--run must be a command that is not blank." },
    });
    expect(existsSync(path.join(folder, ".runs/workers"))).toBe(false);
    const { error } = await json(["work", "--detach", "--run", "true", "--worktree"]);
    expect(error.message).toContain("Workspaces need a git repository");
  });
});
