import { missingPostgres, PostgresServer } from "@tasks/test-support/postgres";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { expect, onTestFinished, test } from "vitest";
import { program } from "./program.js";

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
