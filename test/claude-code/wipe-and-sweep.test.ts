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
  const [home, guardedHome, controlHome] = [scratchFolder(), scratchFolder(), scratchFolder()];
  const openTheirs = (where) =>
    open(where, { list: "demo", dir: path.join(where, ".claude/tasks") });
  const shared = await open(home, { list: "demo", shareWithClaudeCode: true });
  const control = await openTheirs(controlHome);
  // This version of the client also spares a list behind a link, so the guard is tried alone too.
  const guarded = await openTheirs(guardedHome);
  fs.cpSync(shared.settings.folder, guarded.settings.folder, { recursive: true });
  const finish = (list, where, afterwards) => {
    let screen = () => "";
    return runClaudeCode({
      home: where,
      list: "demo",
      steps: [
        async () => {
          await expect.poll(() => screen()).toMatch(/esc\s*to\s*interrupt/);
          return create("Theirs");
        },
        async () => {
          // The client wipes only a list that it has shown with an open task.
          await expect.poll(() => screen()).toMatch(/◻\s*Theirs/);
          await list.complete((await list.create({ subject: "Ours" })).id);
          return update((await list.list()).tasks[0].id, { status: "completed" });
        },
      ],
      interactive: (terminal) => {
        screen = terminal.screen;
        return terminal.scriptEnded.then(afterwards);
      },
    });
  };

  // The control is finished last, so by its wipe the others have had their chance.
  const controlIsWiped = () => expect.poll(() => subjectsIn(control)).toEqual([]);
  await finish(shared, home, () =>
    finish(guarded, guardedHome, () => finish(control, controlHome, controlIsWiped)),
  );

  expect(await subjectsIn(control)).toEqual([]);
  expect((await shared.counts()).completed).toBe(2);
  expect((await guarded.counts()).completed).toBe(2);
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
