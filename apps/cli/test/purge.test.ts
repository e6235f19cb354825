import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { createRuntime } from "@tasks/runtime";
import { expect, test } from "vitest";
import { planned } from "./work-setting.js";

function findFilesWith(text: string, folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.join(entry.parentPath, entry.name))
    .filter((file) => readFileSync(file, "utf8").includes(text));
}

test.each(["at once", "after a delete"])(
  "a purge %s removes the runs that quote the task, and keeps the others",
  async (when) => {
    const { json, list, dir } = await planned([
      { key: "secret", subject: "Rotate s3cret" },
      { subject: "Dependent", blockedBy: ["secret"] },
      { subject: "Unrelated" },
    ]);
    await list.complete(1, { result: "It is s3cret" });
    // The last line is the result, so only the run's output has the quote.
    await json(["work", "--run", "cat; seq 20000"]);
    expect(findFilesWith("s3cret", path.join(dir, "demo/.runs"))).not.toEqual([]);
    if (when !== "at once") await json(["delete", "1"]);
    expect(await json(["delete", "1", "--purge"])).toMatchObject({ exit: 0 });
    expect(findFilesWith("s3cret", dir)).toEqual([]);
    const { runs } = await json(["ps", "--all"]);
    expect(runs.map(({ description }) => description)).toEqual(["#3 Unrelated"]);
  },
);

test("a purge removes the runs of agents that were told of the task beside theirs", async () => {
  const { json, dir } = await planned([{ subject: "First" }, { subject: "Rotate s3cret" }]);
  const agent = fileURLToPath(new URL("fixtures/working-agent.mjs", import.meta.url));
  await json(["work", "--max-tasks=1", "--allow=edit", `--acp=${process.execPath} ${agent}`]);
  expect(findFilesWith("s3cret", path.join(dir, "demo/.runs"))).not.toEqual([]);
  await json(["delete", "2", "--purge"]);
  expect(findFilesWith("s3cret", dir)).toEqual([]);
});

test("a purge reaches a detached worker's log, its notify runs and its status", async () => {
  const { json, list, dir } = await planned([{ subject: "Rotate s3cret" }]);
  const options = ["--retries", "0", "--notify", "cat; exit 1", "--run", "cat; exit 1"];
  const { run } = await json(["work", "--detach", ...options]);
  await expect.poll(async () => (await list.get(1)).hold).toBeDefined();
  await json(["stop", run.id]);
  expect(await json(["delete", "1", "--purge"])).toMatchObject({ exit: 0 });
  expect(findFilesWith("s3cret", dir)).toEqual([]);
  expect(findFilesWith("notify command failed", dir)).toEqual([]);
});

test("a purge erases the output that a stopped worker has quoted", async () => {
  const { json, dir } = await planned(["s3cret", "Two", "Three"].map((subject) => ({ subject })));
  const command = "test $TASK_ID != 1 || echo s3'cret'; exit 1";
  const summary = await json(["work", "--retries", "0", "--run", command]);
  expect(JSON.stringify(summary)).toContain('"spared":["1","2","3"],"output":"s3cret"');
  await json(["delete", "1", "--purge"]);
  expect(findFilesWith("s3cret", dir)).toEqual([]);
});

test("a purge goes by a run's labels, and not by its description", async () => {
  const { json, list } = await planned([{ subject: "First" }, { subject: "Second" }]);
  const runtime = createRuntime({ dir: list.settings.runsFolder, starter: "worker" });
  const labelled = {
    planner: { role: "planner" },
    "shared check": { tasks: "2 1", worker: "w" },
    notification: { tasks: "2" },
    "#1 is only mentioned": { tasks: "2 11", worker: "w" },
  };
  for (const [description, labels] of Object.entries(labelled)) {
    await runtime.run({ type: "local_bash", command: "true", description, labels });
  }
  await runtime.close();
  await json(["delete", "1", "--purge"]);
  expect((await json(["ps", "--all"])).runs).toMatchObject([
    { description: "#1 is only mentioned" },
  ]);
});
