import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { identifyProcess } from "@tasks/process";
import { expect, test } from "vitest";
import { HookCommands } from "../src/index.js";
import { scratchList, startProgram } from "./support/programs.js";

async function hooked(command, options) {
  const opened = await scratchList();
  const hooks = new HookCommands(opened.file(""));
  await hooks.add({ event: "TaskCreated", command: `cd "$TASKS_DIR"; ${command}`, ...options });
  return { ...opened, hooks };
}

test("a command gets the event as JSON, with the subject as data", async () => {
  const { list, dir } = await hooked("cat > input");
  await list.create({ subject: "$(touch x)", description: "d" });
  expect(JSON.parse(readFileSync(`${dir}/input`, "utf8"))).toMatchObject({
    hook_event_name: "TaskCreated",
    task_id: "1",
    task_subject: "$(touch x)",
    task_description: "d",
    teammate_name: "alice",
  });
  expect(existsSync(`${dir}/x`)).toBe(false);
});

test.each([
  ["exit 2", "echo too vague >&2; exit 2"],
  ["a decision", `echo '{"decision": "block", "reason": "too vague"}'`],
  [
    "exit 2 after a flood",
    "echo too vague >&2; head -c 30000000 /dev/zero | tr '\\0' x >&2; exit 2",
  ],
])("%s blocks, with the reason", async (_, command) => {
  const { list } = await hooked(command);
  const error = await list.create({ subject: "A" }).catch((thrown) => thrown);
  expect(error).toMatchObject({
    code: "hook_blocked",
    message: expect.stringContaining("too vague"),
  });
  expect(error.message.length).toBeLessThan(10_000);
  expect((await list.list()).total).toBe(0);
});

test.each([
  ["echo oops >&2; exit 1", "exited with 1: oops"],
  ["kill -SEGV $$", "killed by SIGSEGV"],
  ["no-such-program", "exited with 127"],
])("%s is reported and does not block", async (command, report) => {
  const { list, warnings } = await hooked(command);
  expect((await list.create({ subject: "A", description: "x".repeat(500_000) })).stage).toBe(
    "ready",
  );
  expect(warnings).toEqual([expect.stringContaining(report)]);
});

test("a command that hangs blocks, and is ended with its children", async () => {
  const { list, dir } = await hooked("sleep 60 & echo $! > pid; wait", { timeoutMs: 1500 });
  await expect(list.create({ subject: "A" })).rejects.toThrow("timed out");
  await expect
    .poll(() => identifyProcess(Number(readFileSync(`${dir}/pid`, "utf8"))))
    .toBeUndefined();
});

test("a command's own calls reach the same list, and run no hooks", async () => {
  const core = new URL("../dist/index.js", import.meta.url);
  const script = `import("${core}").then((core) => core.openTaskList()).then((list) => list.create({ subject: "Review" }))`;
  const { list } = await hooked(`"${process.execPath}" -e '${script}'`);
  await list.create({ subject: "A" });
  expect((await list.list()).tasks.map(({ subject }) => subject)).toEqual(["A", "Review"]);
});

test("a creator that is killed during the hook leaves no task", async () => {
  const { list, dir } = await hooked("kill -9 $PPID");
  expect(await startProgram(dir, `await list.create({ subject: "A" });`).ended).toBe("SIGKILL");
  expect(await list.get(1)).toBeUndefined();
});

test("hooks belong to one list, and can be listed and removed", async () => {
  const { list, dir, hooks } = await hooked("exit 2");
  await (await scratchList({ dir, list: "other" })).list.create({ subject: "Free" });
  await hooks.add({ event: "TaskCompleted", command: "true" });
  expect(await hooks.remove({ event: "TaskCreated" })).toHaveLength(1);
  expect(hooks.list()).toEqual([{ event: "TaskCompleted", command: "true" }]);
  expect((await list.create({ subject: "A" })).id).toBe("1");
});

test("a damaged hooks file stops the change that it guards, and says why", async () => {
  const { list, file } = await hooked("true");
  writeFileSync(file(".hooks.json"), "[{");
  await expect(list.create({ subject: "A" })).rejects.toThrow(".hooks.json");
  expect((await list.list()).total).toBe(0);
});

test("a hook is ended when its caller is interrupted", async () => {
  const { dir } = await hooked("echo $$ > pid; kill -INT $PPID; exec sleep 60");
  expect(await startProgram(dir, `await list.create({ subject: "A" });`).ended).toBe("SIGINT");
  const pid = Number(readFileSync(`${dir}/pid`, "utf8"));
  await expect.poll(() => identifyProcess(pid)).toBeUndefined();
});
