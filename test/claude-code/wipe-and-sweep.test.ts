import fs from "node:fs";
import path from "node:path";
import { openTaskList } from "@tasks/core";
import { missingForClaudeCode, runClaudeCode } from "@tasks/test-support/claude-code";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { scratchFolder } from "@tasks/test-support/scratch";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { create, update } from "./client-steps.js";

beforeEach((context) => skipIfMissing(context, missingForClaudeCode()));

async function open(home, options) {
  const list = await openTaskList({ env: { HOME: home }, ...options });
  onTestFinished(() => list.close());
  return list;
}

const subjectsIn = async (list) => (await list.list()).tasks.map(({ subject }) => subject);

test("the client wipes a completed list of its own, and not one that we share", async () => {
  const [home, controlHome] = [scratchFolder(), scratchFolder()];
  const shared = await open(home, { list: "demo", shareWithClaudeCode: true });
  const control = await open(controlHome, {
    list: "demo",
    dir: path.join(controlHome, ".claude/tasks"),
  });
  const finish = (list, where, afterwards) =>
    runClaudeCode({
      home: where,
      list: "demo",
      steps: [
        create("Theirs"),
        async () => {
          await list.complete((await list.create({ subject: "Ours" })).id);
          return update((await list.list()).tasks[0].id, { status: "completed" });
        },
      ],
      interactive: ({ scriptEnded }) => scriptEnded.then(afterwards),
    });

  // The shared list is finished first, so by the control's wipe it has had its chance.
  await finish(shared, home, async () => {
    await finish(control, controlHome, () => expect.poll(() => subjectsIn(control)).toEqual([]));
  });

  expect(await subjectsIn(control)).toEqual([]);
  expect((await shared.counts()).completed).toBe(2);
});

test("the client sweeps away an old list of its own, and not one that we share", async () => {
  const home = scratchFolder();
  const theirs = path.join(home, ".claude/tasks");
  for (const list of ["adopted", "control"]) {
    await (await open(home, { list, dir: theirs })).create({ subject: "Old" });
  }
  const adopted = await open(home, { list: "adopted", shareWithClaudeCode: true });
  const longAgo = new Date(Date.now() - 40 * 24 * 3_600_000);
  for (const name of fs.readdirSync(home, { recursive: true })) {
    fs.lutimesSync(path.join(home, name), longAgo, longAgo);
  }

  // The sweep runs some seconds after the client starts, and leaves this file behind.
  const hasSwept = () =>
    fs.existsSync(path.join(home, ".claude/.last-cleanup")) &&
    !fs.existsSync(path.join(theirs, "control"));
  await runClaudeCode({ home, steps: [async () => void (await expect.poll(hasSwept).toBe(true))] });

  expect(fs.readdirSync(theirs)).toEqual(["adopted"]);
  expect(await subjectsIn(adopted)).toEqual(["Old"]);
});
