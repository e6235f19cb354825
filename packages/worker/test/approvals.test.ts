import { expect, test } from "vitest";
import { approveTasks, diffTask, rejectTask } from "../src/index.js";
import { project, scriptedAgent } from "./setting.js";

const append = (line: string) =>
  `sed -i '/^[<=>]\\{7\\}/d' shared.txt; grep -q "${line}" shared.txt || echo "${line}" >> shared.txt`;

test("an approval stands through a conflict that changes none of the task's lines", async () => {
  const { list, work, git } = await project(3);
  const executor = scriptedAgent(({ id, sh }) => void sh(append(`T${id}`)));
  const options = { review: true, concurrency: 3 };
  await approveTasks({ list, ids: (await work(executor, options)).waiting });
  expect((await work(executor, options)).waiting).toEqual([]);
  expect(git("show", "tasks/demo:shared.txt").match(/^T/gm)).toHaveLength(3);
  expect(executor.turns.length).toBeGreaterThan(3);
});

test("work that has come to conflict is repaired before anyone is asked, and a changed line is asked about again", async () => {
  const { list, work, task } = await project(3);
  const executor = scriptedAgent(({ id, turn, sh }) => {
    sh(append(`T${id}`));
    if (id === "2" && turn > 1) sh("sed -i 's/^T2/  T2/' shared.txt");
  });
  await work(executor, { review: true });
  await approveTasks({ list, ids: [1, 2] });
  expect((await work(executor, { review: true })).waiting).toEqual(["2", "3"]);
  expect((await diffTask({ list, id: 3 })).diff).toContain(" T1");
  expect((await task(2)).hold).toContain("changed since you approved it");
  expect((await diffTask({ list, id: 2 })).sinceVerdict?.diff?.diff).toContain("+  T2");
});

test("after a rejection the person sees what they asked for, and only what has changed since", async () => {
  const { list, work, task, commit } = await project(1);
  const executor = scriptedAgent(({ turn, sh }) => {
    sh(`echo w > turn-${turn}`);
    return `Wrote turn-${turn}\nTASK COMPLETE`;
  });
  await work(executor, { review: true });
  await rejectTask({ list, id: 1, reason: "Add a second file" });
  commit("other.txt", "The user's own\n");
  await work(executor, { review: true });
  expect(executor.turns[1]?.prompt.match(/Add a second file/g)).toHaveLength(1);
  expect(await task(1)).toMatchObject({
    hold: expect.stringContaining("a review.\nYou had asked: Add a second file"),
    result: "Wrote turn-1\n\nLater: Wrote turn-2",
  });
  expect((await diffTask({ list, id: 1 })).sinceVerdict).toMatchObject({
    reason: "Add a second file",
    diff: { files: [{ path: "turn-2" }] },
  });
});
