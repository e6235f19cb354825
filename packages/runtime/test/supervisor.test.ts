import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { livenessOf } from "@tasks/process";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";
// The built package, since it launches the built supervisor beside it.
import { connectRuntime } from "../dist/index.js";
import { reviveSupervisor } from "../dist/revive.js";
import { kill, scratchRuntime, shell, uniqueSleep, untilOutput } from "./setting.js";

function supervised(options = {}) {
  const { dir } = scratchRuntime(options);
  return connectRuntime({ dir, idleMs: 300, ...options });
}

const untilGo = "until test -e go; do sleep 0.02; done";

test("a supervisor starts by itself, keeps other users out, and leaves when idle", async () => {
  const runtime = supervised({ dir: path.join(scratchFolder(), "deep".repeat(40)) });
  const run = await runtime.run(shell("echo $SHADE; pwd", { env: { SHADE: "red" } }));
  expect((await runtime.read(run.id)).output).toBe(`red\n${process.cwd()}\n`);
  expect(statSync(path.join(runtime.dir, "supervisor")).mode & 0o077).toBe(0);
  await expect.poll(() => livenessOf(run.host)).toBe("dead");
  // The next run has nothing of the first starter's environment.
  const next = await runtime.run(shell('test -z "$SHADE"'));
  expect(next.status).toBe("completed");
});

test("a run has its own starter's umask, not that of the supervisor's", async () => {
  const runtime = supervised();
  await runtime.start(shell("sleep 30"));
  const before = process.umask(0o027);
  const { id } = await runtime.run(shell("umask")).finally(() => process.umask(before));
  expect((await runtime.read(id)).output).toBe("0027\n");
});

test("starters that race each get their run, once", async () => {
  const { dir } = scratchRuntime();
  const cwd = scratchFolder();
  const runs = await Promise.all(
    [1, 2, 3, 4].map((number) =>
      connectRuntime({ dir, idleMs: 300 }).run(shell(`mkdir ${number}`, { cwd })),
    ),
  );
  expect(runs.map((run) => run.status)).toEqual(Array(4).fill("completed"));
});

test.for(["SIGKILL", "SIGTERM"] as const)(
  "after %s to the supervisor, a run gives all its output and its true exit code",
  async (signal) => {
    const runtime = supervised();
    const cwd = scratchFolder();
    const { id, host } = await runtime.start(
      shell(`echo 0; ${untilGo}; seq 100000; exit 7`, { cwd }),
    );
    await untilOutput(runtime, id, "0");
    await kill(host, signal);
    writeFileSync(path.join(cwd, "go"), "");
    const { run, output } = await runtime.read(id, { wait: true, offset: 0, maxBytes: 1e6 });
    expect(run).toMatchObject({ status: "failed", exitCode: 7 });
    expect(output).toBe(Array.from({ length: 100_001 }, (_, number) => `${number}\n`).join(""));
    expect(await runtime.takeNotifications()).toHaveLength(1);
  },
);

test("supervisors that are killed in the thick of copying lose no byte", async () => {
  const runtime = supervised();
  const cwd = scratchFolder();
  const { id } = await runtime.start(shell(`seq 3000000; ${untilGo}`, { cwd }));
  for (let round = 0; round < 4; round++) await kill((await runtime.get(id))?.host ?? "");
  writeFileSync(path.join(cwd, "go"), "");
  const { outputFile } = await runtime.wait(id);
  expect(spawnSync("sh", ["-c", 'seq 3000000 | cmp - "$0"', outputFile]).status).toBe(0);
});

test("supervisors that are killed while older output is being dropped lose no byte", async () => {
  const runtime = supervised();
  const spec = shell("seq 100000000 999999999", { maxOutputBytes: 32 * 1024 * 1024 });
  const { id } = await runtime.start(spec);
  const offsetNow = async () => (await runtime.get(id))?.outputOffset ?? 0;
  await expect.poll(offsetNow).toBeGreaterThan(17e6);
  for (let round = 0; round < 4; round++) {
    await expect.poll(offsetNow).toBeGreaterThan(await offsetNow());
    await kill((await runtime.get(id))?.host ?? "");
  }
  await expect.poll(offsetNow).toBeGreaterThan(await offsetNow());
  const { run } = await runtime.stopTask(id);
  const line = Math.floor(run.outputOffset / 10) - 1;
  const { output } = await runtime.read(id, { offset: line * 10, maxBytes: 10 });
  expect(output).toBe(`${100_000_000 + line}\n`);
  expect(run).not.toHaveProperty("possibleGapAt");
});

test("under a small cap, the run says where a killed supervisor may have lost output", async () => {
  const runtime = supervised();
  const cwd = scratchFolder();
  const spec = shell(`echo one; ${untilGo}`, { cwd, maxOutputBytes: 10_000 });
  const { id, host } = await runtime.start(spec);
  await untilOutput(runtime, id, "one");
  await kill(host);
  await runtime.get(id);
  writeFileSync(path.join(cwd, "go"), "");
  expect(await runtime.wait(id)).toMatchObject({ status: "completed", possibleGapAt: 4 });
  expect((await runtime.takeNotifications())[0].summary).toContain("may be missing at byte 4");
});

test("a supervisor is revived only if one was killed, with one try for each death", async () => {
  const runtime = supervised();
  const tries = path.join(scratchFolder(), "tries");
  const broken = { dir: runtime.dir, supervisor: { command: ["sh", "-c", 'echo >>"$0"', tries] } };
  const left = await runtime.run(shell("true"));
  await expect.poll(() => livenessOf(left.host)).toBe("dead");
  await reviveSupervisor(broken);
  expect(existsSync(tries)).toBe(false);

  await kill((await runtime.start(shell("sleep 30"))).host);
  await reviveSupervisor(broken);
  const afterFirst = readFileSync(tries, "utf8");
  await reviveSupervisor(broken);
  expect(readFileSync(tries, "utf8")).toBe(afterFirst);
});

test("a time-out survives two deaths of the supervisor", async () => {
  const runtime = supervised();
  const { sleep, count } = uniqueSleep();
  const { id, host } = await runtime.start(shell(sleep, { timeoutMs: 1500 }));
  await kill(host);
  await kill((await runtime.get(id))?.host ?? "");
  expect([(await runtime.wait(id)).endReason, count()]).toEqual(["timeout", 0]);
});

test("a supervisor that was started from inside a run outlives that run", async () => {
  const outer = scratchRuntime();
  const runtime = supervised();
  const { sleep, count } = uniqueSleep();
  const script = `
    const { connectRuntime } = await import(${JSON.stringify(new URL("../dist/index.js", import.meta.url))});
    await connectRuntime({ dir: process.argv[1], idleMs: 300 }).start(${JSON.stringify(shell(sleep))});
    setInterval(() => {}, 1000);`;
  const starter = await outer.start(
    shell([process.execPath, "--input-type=module", "-e", script, runtime.dir]),
  );
  await expect.poll(count).toBe(1);
  await outer.stopTask(starter.id);
  const [run] = await scratchRuntime({ dir: runtime.dir }).list();
  expect([count(), livenessOf(run.host)]).toEqual([1, "alive"]);
});

test("runs whose folder is deleted are stopped, since nobody could find them again", async () => {
  const runtime = supervised();
  const { sleep, count } = uniqueSleep();
  const { host } = await runtime.start(shell(sleep));
  await expect.poll(count).toBe(1);
  rmSync(runtime.dir, { recursive: true });
  await expect.poll(() => livenessOf(host)).toBe("dead");
  expect([count(), existsSync(runtime.dir)]).toEqual([0, false]);
});

test("a supervisor that cannot start is reported with its own words", async () => {
  const runtime = supervised({ supervisor: { command: ["sh", "-c", "echo broken >&2"] } });
  await expect(runtime.start(shell("true"))).rejects.toMatchObject({
    code: "supervisor_unavailable",
    message: expect.stringContaining("broken"),
  });
});
