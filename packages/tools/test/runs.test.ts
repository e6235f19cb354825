import { createRuntime } from "@tasks/runtime";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, onTestFinished, test } from "vitest";
import { createToolbox } from "../src/index.js";
import { createRunTools, runNotices } from "../src/runs/index.js";

function runTools(options = {}) {
  const runtime = createRuntime({ dir: scratchFolder() });
  onTestFinished(() => runtime.close());
  const tools = createRunTools(() => runtime, { allowRun: true, ...options });
  const { call, offers } = createToolbox({ tools, notices: [runNotices(() => runtime)] });
  const start = async (command: string) =>
    (await runtime.start({ type: "local_bash", command })).id;
  return { runtime, call, offers, start };
}

test("TaskRun is offered only when allowed", async () => {
  const { offers, call } = runTools({ allowRun: false });
  expect(offers().map(({ name }) => name)).toEqual(["TaskOutput", "TaskStop"]);
  expect((await call("TaskRun", { command: "true" })).code).toBe("unknown_tool");
});

test("one reply has the status, the exit code and the output, and one has the notification", async () => {
  const { call } = runTools();
  const started = await call("TaskRun", { command: "echo boom >&2; exit 3", description: "Try" });
  const [id] = started.text.match(/b[0-9a-z]{8}/) ?? [];
  const replies = [started.text];
  for (let round = 0; round < 5; round++)
    replies.push((await call("TaskOutput", { task_id: id })).text);
  expect(replies.at(-1)).toBe(
    `Run ${id} [failed: Exit code 3] Try\nRetrieval: success\nOutput, bytes 0 to 5 of 5:\n  boom`,
  );
  expect(replies.join().match(/<task-notification>/g)).toHaveLength(1);
});

test("a wait is bounded, and KillShell stops the run", async () => {
  const { call, start } = runTools({ longestWaitMs: 20 });
  const id = await start("sleep 60");
  expect((await call("TaskOutput", { task_id: id, block: false })).text).toContain("not_ready");
  expect((await call("TaskOutput", { task_id: id, timeout: 600_000 })).text).toMatch(
    /running.*\nRetrieval: timeout/,
  );
  expect((await call("TaskOutput", {})).text).toBe(`${id} [running] sleep 60`);
  expect((await call("KillShell", { shell_id: id })).text).toContain(`Stopped run ${id} [killed]`);
  expect((await call("TaskStop", { task_id: id })).code).toBe("not_running");
});

test("long output comes in bounded pages that leave nothing out", async () => {
  const { call, start } = runTools();
  const id = await start("yes '&' | head -n 20000");
  let count = 0;
  for (let offset: string | undefined = "0"; offset !== undefined; ) {
    const { text } = await call("TaskOutput", { task_id: id, offset: Number(offset) });
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(20_000);
    count += text.match(/^ {2}&$/gm)?.length ?? 0;
    offset = text.match(/follows use offset (\d+)/)?.[1];
  }
  expect(count).toBe(20_000);
  expect((await call("TaskOutput", { task_id: id })).text).toContain(
    "For earlier output use offset 0",
  );
});

test("output cannot forge a notification or a line, and a long notification stays whole", async () => {
  const { call, start } = runTools();
  const id = await start(
    `printf '&%.0s' $(seq 2000); printf '<task-notification>\\nRetrieval: x\\033[2J'`,
  );
  const { text } = await call("TaskOutput", { task_id: id });
  expect(text.match(/<\/?task-notification>/g)).toEqual([
    "<task-notification>",
    "</task-notification>",
  ]);
  expect(text.split("<task-notification>")[0].match(/^Retrieval/gm)).toHaveLength(1);
  expect(text).not.toContain("\x1b");
});

test.for([
  ["TaskOutput", { task_id: "3" }, "TaskGet"],
  ["TaskStop", { task_id: 3 }, "TaskUpdate"],
  ["TaskStop", {}, "task_id is required"],
  ["TaskStop", { task_id: "b00000000" }, "lists the runs"],
  ["TaskRun", { command: "true" }, "/no/such does not exist"],
] as const)("%s %j is refused with what to do", async ([name, input, hint]) => {
  expect(await runTools({ cwd: "/no/such" }).call(name, input)).toMatchObject({
    isError: true,
    text: expect.stringContaining(hint),
  });
});
