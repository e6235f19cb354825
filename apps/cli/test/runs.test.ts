import { existsSync, writeFileSync } from "node:fs";
import path from "node:path";
import { createRuntime } from "@tasks/runtime";
import { expect, onTestFinished, test } from "vitest";
import { program } from "./program.js";

function withRuns(surroundings = {}) {
  const tasks = program(surroundings);
  const runtime = createRuntime({ dir: path.join(tasks.folder, ".runs") });
  onTestFinished(async () => {
    await Promise.allSettled((await runtime.list()).map((run) => runtime.stopTask(run.id)));
  });
  const begin = async (...words: string[]) => (await tasks.json(["run", ...words])).run;
  return { ...tasks, runtime, begin };
}

test("a run outlives its starter, and a new process reads how it ended", async () => {
  const tasks = withRuns({ env: { SHADE: "red" } });
  const { id } = await tasks.begin("echo $SHADE $PWD; echo boom >&2; exit 3");
  const output = `red ${tasks.cwd}\nboom\n`;
  expect(await tasks.json(["output", id, "--wait"])).toMatchObject({
    exit: 0,
    retrievalStatus: "success",
    run: { status: "failed", exitCode: 3 },
    output,
    nextOffset: output.length,
  });
  expect(await tasks.run(["output", id, "--offset", "4"])).toMatchObject({
    code: 0,
    stdout: output.slice(4),
    stderr: `${id} failed: Exit code 3\n`,
  });
  expect((await tasks.run(["inbox"])).stdout).toMatch(
    /run b\w{8} .* failed: Exit code 3\n.*red.*\n.*boom\n$/,
  );
  expect((await tasks.json(["inbox"])).notifications).toEqual([]);
  expect((await tasks.json(["ps"])).runs).toEqual([]);
  expect((await tasks.run(["ps", "--all"])).stdout).toMatch(/^b\w{8} +failed .* Exit code 3\n$/);
  expect((await tasks.json(["clean"])).removed).toEqual([id]);
  expect(await tasks.json(["output", id])).toMatchObject({ exit: 1, error: { code: "not_found" } });
});

test("words after -- reach the program as they are", async () => {
  const tasks = withRuns();
  const { id } = await tasks.begin("--", "printf", "%s|", "$HOME", "--json", "a b");
  expect((await tasks.run(["output", id, "--follow"])).stdout).toBe("$HOME|--json|a b|");
});

test("a run is paused, resumed and stopped", async () => {
  const tasks = withRuns();
  const { id } = await tasks.begin("-d", "Nap\x1b[2J", "sleep 60");
  const waited = await tasks.json(["output", id, "--wait", "--timeout", "50ms"]);
  expect(waited).toMatchObject({ retrievalStatus: "timeout", run: { status: "running" } });
  await tasks.run(["pause", id]);
  expect((await tasks.run(["ps"])).stdout).toMatch(/paused .* Nap\n$/);
  expect((await tasks.run(["resume", id])).stdout).toBe(`${id} running\n`);
  expect(await tasks.json(["stop", id])).toMatchObject({ exit: 0, run: { status: "killed" } });
  expect(await tasks.json(["stop", id])).toMatchObject({ exit: 1, error: { code: "not_running" } });
});

test("output that was dropped is accounted for", async () => {
  const tasks = withRuns();
  const { id } = await tasks.begin("--max-output", "10kb", "seq 100000");
  const { stdout, stderr } = await tasks.run(["output", id, "--wait"]);
  expect(stdout.endsWith("\n100000\n")).toBe(true);
  expect(stderr).toMatch(/5\d\d KB of older output was dropped/);
});

test("a run survives kill -9 of the supervisor", async () => {
  const tasks = withRuns();
  const { id, host } = await tasks.begin(
    "until test -e go; do sleep 0.02; done; seq 50000; exit 7",
  );
  process.kill(Number.parseInt(host, 10), "SIGKILL");
  writeFileSync(path.join(tasks.cwd, "go"), "");
  const { run, output } = await tasks.json(["output", id, "--wait"]);
  expect([run.exitCode, output.split("\n").length]).toEqual([7, 50_001]);
});

test("a run that is blocked by a killed supervisor goes on at the next list command", async () => {
  const tasks = withRuns();
  const { host } = await tasks.begin(
    "until test -e go; do sleep 0.02; done; seq 500000; touch end",
  );
  process.kill(Number.parseInt(host, 10), "SIGKILL");
  writeFileSync(path.join(tasks.cwd, "go"), "");
  expect(await tasks.run(["list"])).toMatchObject({ code: 0, stderr: "" });
  await expect.poll(() => existsSync(path.join(tasks.cwd, "end"))).toBe(true);
});

test("the bundled supervisor runs a workflow, and loads what agents need", async () => {
  const tasks = withRuns();
  writeFileSync(
    path.join(tasks.cwd, "flow.mjs"),
    "export default async ({ run, args }) => (await run(args)).output",
  );
  const flow = await tasks.begin("--type", "local_workflow", "flow.mjs", "echo", "hi");
  expect((await tasks.runtime.wait(flow.id)).result).toBe("hi\n");
  const agent = await tasks.begin("--acp", "echo not an agent", "Do it");
  expect((await tasks.runtime.wait(agent.id)).error).toContain("It last printed: not an agent");
});

test("a dream digests the list's completed tasks", async () => {
  const tasks = withRuns();
  const list = await tasks.open();
  await list.complete((await list.create({ subject: "Pick a database" })).id, { result: "SQLite" });
  const { id } = await tasks.begin("--type", "dream");
  expect((await tasks.runtime.wait(id)).result).toBe("- #1 Pick a database: SQLite");
});

test("watch shows the runs that are going, and how each ends", async () => {
  const tasks = withRuns();
  const old = await tasks.runtime.run({ type: "local_bash", command: "true" });
  const { id } = await tasks.runtime.start({ type: "local_bash", command: "sleep 60" });
  const { output } = tasks.start(["watch"]);
  await expect.poll(() => output.stdout).toContain(`${id} running · sleep 60`);
  const quick = await tasks.runtime.run({ type: "local_bash", command: "exit 4" });
  await expect.poll(() => output.stdout).toContain(`${quick.id} failed: Exit code 4`);
  expect(output.stdout).not.toContain(old.id);
});

test("a run that cannot start exits with 1 and the cause", async () => {
  const { code, stdout } = await withRuns().run(["run", "--cwd", "missing", "true"]);
  expect([code, stdout]).toEqual([1, expect.stringMatching(/missing does not exist/)]);
});

test.for([
  [["run"], "COMMAND is missing"],
  [["run", "npm", "test"], "in quotes"],
  [["run", "--worktree", "true"], "--worktree does not apply"],
  [["run", "--type", "remote_agent", "Hello"], "--url"],
  [["stop", "3"], "tasks show 3"],
] as const)("%j is wrong usage", async ([words, hint]) => {
  expect(await program().run([...words])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(hint),
  });
});
