import { readFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { pidOf } from "@tasks/process";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";
import { StopTaskError } from "../src/index.js";
import {
  fixture,
  kill,
  scratchRuntime,
  shell,
  startElsewhere,
  uniqueSleep,
  untilOutput,
} from "./setting.js";

test("stop leaves no survivor, however a child has tried to leave", async () => {
  const runtime = scratchRuntime();
  const { sleep, count } = uniqueSleep();
  const children = [
    `${sleep} &`,
    `(trap '' TERM; ${sleep}) &`,
    `while true; do timeout 60 ${sleep}; done &`,
    `(setsid ${sleep} >/dev/null 2>&1 &)`,
    `(env -i setsid ${sleep} &)`,
    `(env -i ${sleep} >/dev/null 2>&1 &)`,
    `env -i setsid -w sh -c '${sleep}; :' >/dev/null 2>&1 &`,
  ];
  const command = `${children.join("\n")}\nwait`;
  const { id } = await runtime.start(shell(command));
  await expect.poll(count).toBe(children.length);
  const stopped = await runtime.stopTask(id);
  expect(count()).toBe(0);
  expect(stopped).toMatchObject({ taskId: id, taskType: "local_bash", command });
  expect(stopped.run).toMatchObject({ status: "killed", endReason: "stopped" });
});

test("a stopped command has time to clear up, and what it prints meanwhile is kept", async () => {
  const runtime = scratchRuntime();
  const { id } = await runtime.start(
    shell("trap 'sleep 0.2 && echo bye; exit' TERM; sleep 60 & echo up; wait"),
  );
  await untilOutput(runtime, id, "up");
  await runtime.stopTask(id);
  expect((await runtime.read(id)).output).toContain("bye");
});

test("a stop straight after the start leaves nothing", async () => {
  const runtime = scratchRuntime();
  const { sleep, count } = uniqueSleep();
  for (let round = 0; round < 10; round++) {
    const id = runtime.newId("local_bash");
    const starting = runtime.start(shell(sleep, { id }));
    if (round % 2) await starting;
    expect((await runtime.stopTask(id)).run.status).toBe("killed");
    expect(count()).toBe(0);
  }
});

test("stopping one run leaves another alone", async () => {
  const runtime = scratchRuntime();
  const { sleep, count } = uniqueSleep();
  const first = await runtime.start(shell(sleep));
  const second = await runtime.start(shell(sleep));
  await expect.poll(count).toBe(2);
  await runtime.stopTask(first.id);
  expect([count(), (await runtime.get(second.id))?.status]).toEqual([1, "running"]);
});

test("a time-out ends a three-level tree and is recorded", async () => {
  const { sleep, count } = uniqueSleep();
  const run = await scratchRuntime().run(
    shell(`sh -c 'sh -c "setsid ${sleep}; :"; :'; :`, { timeoutMs: 300 }),
  );
  expect(run).toMatchObject({
    status: "failed",
    endReason: "timeout",
    error: "Timed out after 0.3 s",
  });
  expect(count()).toBe(0);
});

test("a time-out too long for one timer does not fire at once", async () => {
  const run = await scratchRuntime().run(shell("sleep 0.05", { timeoutMs: 2 ** 32 }));
  expect(run.status).toBe("completed");
});

test("closing stops the runs that it hosts, and refuses more", async () => {
  const runtime = scratchRuntime();
  const { sleep, count } = uniqueSleep();
  const { id } = await runtime.start(shell(sleep));
  await runtime.close();
  expect([count(), (await runtime.get(id))?.endReason]).toEqual([0, "shutdown"]);
  await expect(runtime.start(shell("true"))).rejects.toMatchObject({ code: "closed" });
});

test("children left behind are ended, and the record says so", async () => {
  const { sleep, count } = uniqueSleep();
  const run = await scratchRuntime().run(shell(`${sleep} & (setsid ${sleep} &)`));
  expect(run).toMatchObject({ status: "completed", endedChildren: 2 });
  expect(count()).toBe(0);
});

test("children that are kept can go on printing", async () => {
  const { sleep, count } = uniqueSleep();
  const cwd = scratchFolder();
  const runtime = scratchRuntime();
  const child = `(until test -e go; do sleep 0.02; done; seq 200000 && ${sleep}) &`;
  const run = await runtime.run(shell(child, { cwd, keepChildren: true }));
  expect(run.status).toBe("completed");
  await runtime.run(shell("touch go", { cwd }));
  await expect.poll(count).toBe(1);
});

test("stopping a run stops the runs of a runtime inside it", async () => {
  const runtime = scratchRuntime();
  const { sleep, count } = uniqueSleep();
  const inner = await startInside();
  await expect.poll(count).toBe(1);
  await runtime.stopTask(inner.id);
  expect(count()).toBe(0);

  function startInside() {
    const spec = JSON.stringify(shell(`(setsid ${sleep} >/dev/null 2>&1 &); sleep 60`));
    return runtime.start(shell([process.execPath, fixture("host.mjs"), scratchFolder(), spec]));
  }
});

test("refusals have their codes", async () => {
  const runtime = scratchRuntime();
  const ended = await runtime.run(shell("true"));
  const running = await runtime.start(shell("sleep 30"));
  const without = scratchRuntime({ dir: runtime.dir, types: { local_bash: false } });
  const refusals = await Promise.all(
    [
      runtime.stopTask("b00000000"),
      runtime.stopTask("../x"),
      runtime.stopTask(ended.id),
      without.stopTask(running.id),
    ].map((stop) => stop.catch((error) => error instanceof StopTaskError && error.code)),
  );
  expect(refusals).toEqual(["not_found", "not_found", "not_running", "unsupported_type"]);
});

test("another process can pause, resume and stop a run", async () => {
  const runtime = scratchRuntime();
  const { sleep, count } = uniqueSleep();
  const { id, process: root } = await startElsewhere(
    runtime.dir,
    shell(`${sleep} & while :; do echo .; sleep 0.01; done`),
  );
  await untilOutput(runtime, id, ".");
  await runtime.pause(id);
  await expect
    .poll(() => readFileSync(`/proc/${pidOf(root)}/status`, "utf8"))
    .toContain("(stopped)");
  const resumed = await runtime.resume(id);
  expect(resumed.pausedAt).toBeUndefined();
  expect(resumed.totalPausedMs).toBeGreaterThan(0);
  await expect
    .poll(async () => (await runtime.get(id))?.outputOffset)
    .toBeGreaterThan(resumed.outputOffset);
  await runtime.pause(id);
  expect((await runtime.stopTask(id)).run).toMatchObject({ status: "killed", signal: "SIGTERM" });
  expect(count()).toBe(0);
});

test("the time-out stands still during a pause", async () => {
  const runtime = scratchRuntime();
  const { id } = await runtime.start(shell("sleep 60", { timeoutMs: 200 }));
  await runtime.pause(id);
  await delay(300);
  expect((await runtime.get(id))?.status).toBe("running");
  await runtime.resume(id);
  expect((await runtime.wait(id)).endReason).toBe("timeout");
});

test("a run whose host was killed is still running, and can be stopped whole", async () => {
  const runtime = scratchRuntime();
  const { sleep, count } = uniqueSleep();
  const { id, host } = await startElsewhere(runtime.dir, shell(`(setsid ${sleep} &); ${sleep}`));
  await expect.poll(count).toBe(2);
  await kill(host);
  expect(await runtime.list()).toMatchObject([{ id, status: "running" }]);
  expect((await runtime.stopTask(id)).run.status).toBe("killed");
  expect(count()).toBe(0);
});

test("a run that ended with no host has its exit code and output, and leaves no child", async () => {
  const runtime = scratchRuntime();
  const { sleep, count } = uniqueSleep();
  const cwd = scratchFolder();
  const command = `echo before; until test -e go; do sleep 0.02; done; ${sleep} & echo after; exit 9`;
  const { id, host } = await startElsewhere(runtime.dir, shell(command, { cwd }));
  await untilOutput(runtime, id, "before");
  await kill(host);
  await runtime.run(shell(["touch", path.join(cwd, "go")]));
  const { run, output } = await runtime.read(id, { wait: true });
  expect(run).toMatchObject({ status: "failed", exitCode: 9 });
  expect([output, count()]).toEqual(["before\nafter\n", 0]);
});

test("a run that vanished with its host, as in a reboot, is not shown as running", async () => {
  const runtime = scratchRuntime();
  const { id, host, process: root } = await startElsewhere(runtime.dir, shell("sleep 60"));
  await kill(host);
  process.kill(-pidOf(root), "SIGKILL");
  await expect.poll(() => runtime.list()).toEqual([]);
  expect(await runtime.get(id)).toMatchObject({ status: "failed", endReason: "host_died" });
});

test("a run is stopped even while its host is suspended", async () => {
  const runtime = scratchRuntime();
  const { sleep, count } = uniqueSleep();
  const { id, host } = await startElsewhere(runtime.dir, shell(sleep));
  await expect.poll(count).toBe(1);
  process.kill(pidOf(host), "SIGSTOP");
  const stopping = runtime.stopTask(id);
  await expect.poll(count).toBe(0);
  process.kill(pidOf(host), "SIGCONT");
  expect((await stopping).run.status).toBe("killed");
});
