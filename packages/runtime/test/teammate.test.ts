import { once } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { currentTeammate, type Teammate } from "../src/index.js";
import { scratchRuntime } from "./setting.js";

function teammate(name: string, work: (teammate: Teammate) => Promise<unknown>, more = {}) {
  return { type: "in_process_teammate" as const, name, work, ...more };
}

const untilStopped = ({ signal }: Teammate) => once(signal, "abort");

test("each teammate knows who it is across awaits, and gets its own messages once", async () => {
  const runtime = scratchRuntime();
  const ann = await runtime.start(
    teammate("ann", async ({ inbox, log }) => {
      let messages = await inbox();
      for (; messages.length === 0; messages = await inbox()) await nextTurn();
      log("%j then %j", messages, await inbox());
      return currentTeammate()?.name;
    }),
  );
  const bob = await runtime.run(
    teammate("bob", async ({ send }) => send("ann", `from ${currentTeammate()?.name}`)),
  );
  const { run, output } = await runtime.read(ann.id, { wait: true });
  expect([bob.status, run.result, currentTeammate()]).toEqual(["completed", "ann", undefined]);
  expect(output).toBe('[{"type":"message","from":"bob","text":"from bob"}] then []\n');
});

test("stop aborts a teammate, whose tasks are released before it returns", async () => {
  const runtime = scratchRuntime();
  const calls: string[] = [];
  const list = {
    as: (name: string) => ({
      inbox: async () => [],
      releaseAll: async () => [calls.push(`release ${name}`)],
      close: async () => void calls.push("close"),
    }),
  };
  const { id } = await runtime.start(teammate("ann", untilStopped, { list }));
  expect((await runtime.stopTask(id)).run).toMatchObject({ status: "killed", releasedCount: 1 });
  expect(calls).toEqual(["release ann", "close"]);
});

test("a name is one teammate's within a team, and messages stay in the team", async () => {
  const runtime = scratchRuntime();
  await runtime.start(teammate("ann", untilStopped));
  expect((await runtime.start(teammate("ann", untilStopped))).error).toContain("already has");
  const stranger = await runtime.run(
    teammate("bob", async ({ send }) => send("ann", "hi"), { team: "other" }),
  );
  expect(stranger.error).toBe("Team other has no running teammate ann.");
});

test("a teammate that ignores the stop is reported as perhaps still at work", async () => {
  const runtime = scratchRuntime();
  const { id } = await runtime.start(teammate("ann", () => new Promise(() => {})));
  expect((await runtime.stopTask(id)).run).toMatchObject({
    status: "killed",
    error: expect.stringContaining("may still"),
  });
});
