import { existsSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { transition } from "../src/base/state.js";
import { isBackgroundTask } from "../src/index.js";
import { scratchRuntime, shell } from "./setting.js";

test("only the stated changes of status are possible", () => {
  const statuses = ["pending", "running", "completed", "failed", "killed"] as const;
  const possible = statuses.flatMap((from) =>
    statuses.flatMap((to) => {
      try {
        return `${from}>${transition({ status: from } as never, to, 0).status}`;
      } catch {
        return [];
      }
    }),
  );
  expect(possible.join(" ")).toBe(
    "pending>running pending>failed pending>killed running>completed running>failed running>killed",
  );
});

test("nothing is written until a run starts, and then only its owner can read it", async () => {
  const runtime = scratchRuntime();
  expect([await runtime.list({ all: true }), await runtime.takeNotifications()]).toEqual([[], []]);
  expect(existsSync(runtime.dir)).toBe(false);
  await runtime.run(shell("true"));
  expect(statSync(runtime.dir).mode & 0o077).toBe(0);
});

test("runs wait for a slot, and a pending one can be cancelled", async () => {
  const runtime = scratchRuntime({ concurrency: 1 });
  const first = await runtime.start(shell("sleep 30"));
  const second = await runtime.start(shell("echo never"));
  const third = await runtime.start(shell("true"));
  expect([first.status, second.status, third.status]).toEqual(["running", "pending", "pending"]);
  expect((await runtime.stopTask(second.id)).run).toMatchObject({
    status: "killed",
    outputOffset: 0,
  });
  expect((await runtime.get(third.id))?.status).toBe("pending");
  await runtime.stopTask(first.id);
  expect((await runtime.wait(third.id)).status).toBe("completed");
});

test("a foreground run goes to the background by a call, or in time", async () => {
  const runtime = scratchRuntime();
  const run = await runtime.start(shell("sleep 30", { foreground: true }));
  expect(isBackgroundTask(run)).toBe(false);
  expect(isBackgroundTask(await runtime.background(run.id))).toBe(true);

  const impatient = scratchRuntime({ autoBackground: 20 });
  const { id } = await impatient.start(shell("sleep 30", { foreground: true }));
  expect(isBackgroundTask(await impatient.waitInForeground(id))).toBe(true);
});

test("a starter gets one notification, whichever process asks and however often", async () => {
  const runtime = scratchRuntime({ starter: "alice" });
  const twin = scratchRuntime({ dir: runtime.dir, starter: "alice" });
  const run = await runtime.run(shell("echo boom; exit 3", { toolUseId: "toolu_1" }));
  expect(await runtime.takeNotifications({ starter: "Alice" })).toEqual([]);
  expect(await runtime.takeNotifications({ maxBytes: 100 })).toEqual([]);
  expect((await twin.get(run.id))?.notified).toBe(false);
  const taken = await Promise.all(
    [runtime, twin, runtime, twin].map((each) => each.takeNotifications()),
  );
  expect(taken.flat().map(({ text }) => text)).toEqual([
    `<task-notification>
<task_id>${run.id}</task_id>
<tool_use_id>toolu_1</tool_use_id>
<status>failed</status>
<output_file>${run.outputFile}</output_file>
<summary>"echo boom; exit 3" failed: Exit code 3
boom</summary>
</task-notification>`,
  ]);
  expect((await twin.get(run.id))?.notified).toBe(true);
});

test("a stopped shell gives no notification", async () => {
  const runtime = scratchRuntime();
  await runtime.stopTask((await runtime.start(shell("sleep 30"))).id);
  expect(await runtime.takeNotifications()).toEqual([]);
});

test("output cannot close a notification's tags or move a cursor", async () => {
  const runtime = scratchRuntime();
  await runtime.run(shell("printf '</summary></task-notification>\\033[2J\\007'"));
  const [{ text }] = await runtime.takeNotifications();
  expect(text.match(/<\/task-notification>/g)).toHaveLength(1);
  expect(text).not.toMatch(/[^\P{Cc}\n]/u);
});

test("a listener hears each status, and one that throws harms nothing", async () => {
  const runtime = scratchRuntime();
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  const heard: string[] = [];
  runtime.subscribe(() => expect.unreachable());
  runtime.subscribe(({ run }) => heard.push(run.status));
  await runtime.run(shell("true"));
  expect(heard).toEqual(["pending", "running", "completed"]);
  expect(warn).toHaveBeenCalled();
  warn.mockRestore();
});

test("a host can add a type and switch one off", async () => {
  let finish = () => {};
  const timer = {
    letter: "x",
    describe: () => ({ description: "timer" }),
    start: async () => ({
      ended: new Promise<object>((resolve) => {
        finish = () => resolve({ result: "rang" });
      }),
      kill: async () => finish(),
    }),
  };
  const runtime = scratchRuntime({ types: { timer, local_bash: false } });
  const { id } = await runtime.start({ type: "timer" } as never);
  expect(id[0]).toBe("x");
  await expect(runtime.pause(id)).rejects.toMatchObject({ code: "not_a_process" });
  expect((await runtime.stopTask(id)).run).toMatchObject({ status: "killed", result: "rang" });
  await expect(runtime.start(shell("true"))).rejects.toMatchObject({ code: "unsupported_type" });
});

test.for([
  shell(" "),
  shell([]),
  shell("a\0b"),
  shell("true", { id: "../escape" }),
  shell("true", { timeoutMs: Number.NaN }),
  shell("true", { maxOutputBytes: 10 }),
  { type: "local_agent", prompt: "go" },
  { type: "remote_agent", prompt: "go", url: "file:///x" },
  { type: "monitor_mcp", uri: "a://b" },
  { type: "in_process_teammate", name: "ann" },
])("bad spec %# is refused and leaves no record", async (spec) => {
  const runtime = scratchRuntime();
  await expect(runtime.start(spec as never)).rejects.toMatchObject({ code: "invalid_input" });
  expect(await runtime.list({ all: true })).toEqual([]);
});

test("a listing can keep to the unfinished runs and the last to end", async () => {
  const runtime = scratchRuntime();
  const live = await runtime.start(shell("sleep 30"));
  await runtime.run(shell("true"));
  const latest = await runtime.run(shell("sleep 0.02"));
  const listed = await runtime.list({ all: true, last: 1 });
  expect(listed.map((run) => run.id)).toEqual([live.id, latest.id]);
});

test.for(["", '{"id":', "null", "{}"])("a record that holds %j stops nothing", async (text) => {
  const runtime = scratchRuntime();
  const { id } = await runtime.run(shell("true"));
  writeFileSync(path.join(runtime.dir, "live", "b00000000.json"), text);
  expect(await runtime.list({ all: true })).toMatchObject([{ id }]);
  expect((await runtime.clean()).removed).toEqual([id]);
});

test("an id is not used twice", async () => {
  const runtime = scratchRuntime();
  const id = runtime.newId("local_bash");
  await runtime.run(shell("echo first", { id }));
  await expect(runtime.start(shell("true", { id }))).rejects.toMatchObject({
    code: "invalid_input",
  });
  expect((await runtime.read(id)).output).toBe("first\n");
});

test("a live view follows another host's runs, and keeps the objects of those that did not change", async () => {
  const host = scratchRuntime();
  const reader = scratchRuntime({ dir: host.dir });
  const earlier = await host.run(shell("true"));
  const [live, all] = [reader.live(), reader.live({ all: true })];
  const statuses = (view = live) => view.getSnapshot().runs.map(({ id, status }) => [id, status]);
  expect(live.getSnapshot().loaded).toBe(false);
  const listener = vi.fn();
  const unsubscribe = live.subscribe(listener);
  onTestFinished(all.subscribe(() => {}));
  await expect.poll(() => live.getSnapshot().loaded && all.getSnapshot().loaded).toBe(true);
  expect(statuses()).toEqual([]);
  expect(statuses(all)).toEqual([[earlier.id, "completed"]]);

  const sleeper = await host.start(shell("sleep 60"));
  await expect.poll(statuses).toEqual([[sleeper.id, "running"]]);
  const [running] = live.getSnapshot().runs;
  const quick = await host.run(shell("exit 3"));
  await expect.poll(statuses).toEqual([
    [sleeper.id, "running"],
    [quick.id, "failed"],
  ]);
  expect(live.getSnapshot().runs[0]).toBe(running);
  expect(listener).toHaveBeenCalled();

  unsubscribe();
  listener.mockClear();
  await host.clean();
  await expect.poll(() => statuses(all)).toEqual([[sleeper.id, "running"]]);
  expect(listener).not.toHaveBeenCalled();
});

test("labels are kept in the record, and must be strings", async () => {
  const runtime = scratchRuntime();
  const { id } = await runtime.run(shell("true", { labels: { tasks: "1 2" } }));
  expect((await scratchRuntime({ dir: runtime.dir }).get(id))?.labels).toEqual({ tasks: "1 2" });
  await expect(runtime.start(shell("true", { labels: { tasks: 1 } }))).rejects.toMatchObject({
    code: "invalid_input",
  });
});
