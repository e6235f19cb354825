import { readFileSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";
import type { Executor } from "../src/executor.js";
import { fastClock, gate, project, scriptedAgent } from "./setting.js";

test("a task deep in a plan is told the goal, the notes, the answers and what runs beside it", async () => {
  const { list, work, cwd } = await project(0);
  await list.plan([
    {
      ...{ key: "plan", subject: "Cache keys", description: "One CDN key", isPlan: true, cwd },
      metadata: { planFile: "docs/keys.md" },
    },
    { key: "group", subject: "Helpers", parent: "plan" },
    { subject: "Sort the query", parent: "group" },
    { key: "host", subject: "Fold the host", parent: "plan" },
    { subject: "Write the docs", parent: "plan", blockedBy: ["host", "group"] },
    { subject: "Another plan's", hold: "Not now" },
  ]);
  await list.note(1, "Helpers never throw");
  await list.ask(2, "Keep the fragment?");
  await list.answer(2, "Drop it");
  const executor = scriptedAgent(() => {});
  await work(executor, { prepare: "true install" });
  const [first = "", second = ""] = executor.turns.map(({ prompt }) => prompt);
  expect(first).toMatch(
    /true install.*One CDN key.*docs\/keys\.md.*never throw.*Keep the fragment\?\s+Answer: Drop it.*Do task #3.*<part-of>Helpers.*<beside>#4 Fold the host<.*<later>#5 Write the docs</s,
  );
  expect(second.split("Do task #")[0]).toBe(first.split("Do task #")[0]);
});

test("a resumed session is told what is new in its task and its plan, until a turn has read it", async () => {
  const { list, work, cwd } = await project(0);
  await list.plan([
    { key: "plan", subject: "Cache keys", description: "One CDN key", isPlan: true, cwd },
    { key: "sort", subject: "Sort the query", parent: "plan" },
    { subject: "Fold the host", parent: "plan", blockedBy: ["sort"] },
  ]);
  await list.note(1, "Helpers never throw");
  const folder = scratchFolder();
  const script = `turn=$(ls ${folder} | grep -c .); head -n 1 >${folder}/$turn
    echo '{"type":"system","subtype":"init","session_id":"s"}'
    case $turn in
      1) answer='"is_error":true,"api_error_status":429,"result":"Usage limit reached"';;
      *) answer='"result":"TASK COMPLETE"'; touch turn-$turn;;
    esac
    echo '{"type":"result","subtype":"success",'"$answer}"`;
  const executor: Executor = {
    agent: { protocol: "claude", command: ["sh", "-c", script, "sh"], allow: ["edit"] },
  };
  const options = { check: "test -f turn-3", clock: fastClock(), maxTasks: 1 };
  await work(executor, { ...options, retries: 0 });

  await list.update(1, { description: "One key for each page" });
  await list.note(1, "Keys are lower case");
  await list.ask(3, "Keep the port?");
  await list.answer(3, "Drop it");
  await list.note(2, "Sort by code point");
  await list.update(2, { hold: "" });
  await work(executor, { ...options, retries: 1 });
  const read = (turn: string) => readFileSync(path.join(folder, turn), "utf8");
  const news = /code point|each page|lower case|Drop it|never throw/g;
  const told = ["code point", "each page", "lower case", "Drop it"];
  expect(["1", "2", "3"].map((turn) => read(turn).match(news))).toEqual([told, told, null]);
});

test("a repair is told its failure once, and adds to the result that dependents read", async () => {
  const { list, work } = await project(1);
  await list.create({ subject: "Dependent", blockedBy: [1] });
  const executor = scriptedAgent(({ id, turn, sh }) => {
    if (id === "2") return undefined;
    sh(`echo ${turn === 1 ? "bad" : "ok"} > w.txt`);
    return `${turn === 1 ? "Added hasQuery" : "Fixed the formatting"}\nTASK COMPLETE`;
  });
  const check =
    'grep -q ok w.txt || { seq 2000; echo "$PWD/w.txt: expected $((300 + 2))"; exit 1; }';
  await work(executor, { check, retries: 1 });
  const [, repair = "", dependent] = executor.turns.map(({ prompt }) => prompt);
  expect(repair.match(/expected 302/g)).toHaveLength(1);
  expect(repair).not.toMatch(/tasks\/demo|\brun \w*\d|from run|worker-|workspaces/);
  expect(repair).toContain("\n./w.txt: expected");
  expect(dependent).toMatch(/Added hasQuery\s+Later: Fixed the formatting/);
});

test("a repair that is completed by a call with no result leaves the result as it was", async () => {
  const { list, work, task } = await project(1);
  const executor = scriptedAgent(async ({ turn, sh }) => {
    sh(`echo ${turn} > w.txt`);
    const agent = list.as((await task(1)).owner ?? "", { asAgent: true });
    await agent.complete(1, turn === 1 ? { result: "Added hasQuery" } : {});
    return "All done now";
  });
  await work(executor, { check: "grep -q 2 w.txt", retries: 1 });
  expect(await task(1)).toMatchObject({ status: "completed", result: "Added hasQuery" });
});

test("a conflict names the other task and its result, and each file once", async () => {
  const { work } = await project(2);
  const [started, landed] = [gate(), gate()];
  const executor = scriptedAgent(async ({ id, sh }) => {
    if (id === "2") started.open();
    await (id === "1" ? started : landed).opened;
    sh(`echo ${id} > shared.txt`);
    return `Result of ${id}\nTASK COMPLETE`;
  });
  await work(executor, {
    concurrency: 2,
    onEvent: ({ kind }) => kind === "completed" && landed.open(),
  });
  const prompt = executor.turns[2]?.prompt ?? "";
  expect(prompt).toContain('<other-task id="1">Task 1\nResult of 1</other-task>');
  expect(prompt.match(/shared\.txt|Task 1\b/g)).toEqual(["shared.txt", "Task 1"]);
  expect(prompt).not.toContain("tasks/demo");
});
