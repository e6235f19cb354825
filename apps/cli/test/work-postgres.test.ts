import { missingPostgres, PostgresServer } from "@tasks/test-support/postgres";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { missingForSandbox } from "@tasks/test-support/sandbox";
import { expect, onTestFinished, test } from "vitest";
import { bin, program } from "./program.js";
import { planned } from "./work-setting.js";

test("cut off from its database, a worker stops the run, and goes on when it is back", async (context) => {
  skipIfMissing(context, missingPostgres());
  const server = await PostgresServer.create();
  onTestFinished(() => server.remove());
  const url = server.url();
  const { start, run, json } = program({ env: { TASKS_LAPSE_SECONDS: "3" } });
  const database = ["--database-url", url];
  await run(["add", "Slow at first", ...database]);
  await run(["add", "Hopeless", "--after", "1", ...database]);

  const command = 'test -f tried || { touch tried; echo up; sleep 60; }; test "$TASK_ID" = 1';
  const worker = start(["work", "--run", command, ...database]);
  const firstRun = async () => (await json(["ps", "--all"])).runs[0];
  await expect.poll(firstRun).toMatchObject({ outputOffset: 3 });
  await server.kill();
  await expect.poll(firstRun).toMatchObject({ status: "killed" });
  await server.start();

  const { stdout } = await worker.ended;
  expect(stdout).toContain("1 completed · 1 failed");
  expect(stdout).toContain("--database-url URL --unhold 2");
  expect(stdout).not.toContain(url);
});

test("a confined task uses a list in Postgres without its URL", async (context) => {
  skipIfMissing(context, missingPostgres() ?? missingForSandbox());
  const server = await PostgresServer.create();
  onTestFinished(() => server.remove());
  const { run, json, env, git, makeRepository } = await planned([]);
  makeRepository();
  Object.assign(env, { TASKS_DATABASE_URL: server.url(), COPY: server.url() });
  await run(["add", "A task"]);

  const command = `env >seen; '${process.execPath}' '${bin}' note 1 from-inside`;
  expect(await json(["work", "--sandbox", "--run", command])).toMatchObject({ completed: ["1"] });
  expect(git("show", "tasks/demo:seen")).not.toContain(server.url());
  expect((await json(["show", "1"])).task.notes).toMatchObject([{ text: "from-inside" }]);
});
