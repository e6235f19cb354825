import { writeFileSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";
import { kill, scratchRuntime, startElsewhere, uniqueSleep, untilOutput } from "./setting.js";

function workflow(body: string, more = {}) {
  const cwd = scratchFolder();
  writeFileSync(path.join(cwd, "flow.mjs"), `export default async ({ run, args }) => { ${body} };`);
  return { type: "local_workflow" as const, module: "flow.mjs", cwd, ...more };
}

test("a workflow runs steps in series and in parallel, and only it notifies", async () => {
  const runtime = scratchRuntime({ concurrency: 2 });
  const run = await runtime.run(
    workflow(
      `await run("mkfifo meet");
       const [, heard] = await Promise.all([run("echo $SHADE > meet"), run(["cat", "meet"])]);
       console.log("printed");
       return args[0] + heard.output;`,
      { args: ["dark "], env: { SHADE: "red" } },
    ),
  );
  expect(run).toMatchObject({ status: "completed", result: "dark red\n", runCount: 3 });
  expect((await runtime.read(run.id)).output).toContain("printed");
  expect(
    (await runtime.list({ all: true })).filter(({ parentId }) => parentId === run.id),
  ).toHaveLength(3);
  expect((await runtime.takeNotifications()).map((each) => each.run.id)).toEqual([run.id]);
});

test("a step that fails ends the workflow and its other steps", async () => {
  const { sleep, count } = uniqueSleep();
  const runtime = scratchRuntime();
  const run = await runtime.run(workflow(`await Promise.all([run("${sleep}"), run("exit 2")]);`));
  expect(run).toMatchObject({ status: "failed", error: expect.stringContaining("Exit code 2") });
  expect([count(), await runtime.list()]).toEqual([0, []]);
});

test("stopping a workflow stops its steps, even if it is stuck in a loop", async () => {
  const { sleep, count } = uniqueSleep();
  const runtime = scratchRuntime();
  const { id } = await runtime.start(
    workflow(`run("${sleep}"); await run("true"); console.log("stuck"); for (;;);`),
  );
  await untilOutput(runtime, id, "stuck");
  await expect.poll(count).toBe(1);
  await runtime.stopTask(id);
  expect([count(), await runtime.list()]).toEqual([0, []]);
});

test("a workflow whose host was killed fails, and its steps end", async () => {
  const { sleep, count } = uniqueSleep();
  const runtime = scratchRuntime();
  const { id, host } = await startElsewhere(runtime.dir, workflow(`await run("${sleep}");`));
  await expect.poll(count).toBe(1);
  await kill(host);
  expect([(await runtime.wait(id)).endReason, count()]).toEqual(["host_died", 0]);
});

test.for([
  ["}{", {}, /Unexpected token/],
  [
    'process.send("ready", () => process.exit(0)); await new Promise(() => {})',
    {},
    /before it returned/,
  ],
  ['await run({ type: "nonsense" })', {}, /nonsense/],
  ["", { module: "missing.mjs" }, /does not exist/],
] as const)("broken workflow %# fails with the cause", async ([body, more, cause]) => {
  expect((await scratchRuntime().run(workflow(body, more))).error).toMatch(cause);
});
