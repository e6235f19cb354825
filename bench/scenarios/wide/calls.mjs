// The library and the tools, in one long-lived process. Usage: calls.mjs SHAPE FOCUS
import assert from "node:assert/strict";
import { openTaskList } from "@tasks/core";
import { createRuntime } from "@tasks/runtime";
import { createTaskTools, createToolbox, todoWriteTool } from "@tasks/tools";
import { createRunTools } from "@tasks/tools/runs";
import { metered } from "./meter.mjs";

const [shape, focus] = process.argv.slice(2);
const list = await metered("openTaskList", () => openTaskList());
const caller =
  (target) =>
  (method, label, ...input) =>
    metered(`${method}(${label})`, () => target[method](...input));
const call = caller(list);

async function read() {
  await call("counts", "first call");
  await call("counts", "");
  await call("get", "", focus);
  await call("list", "");
  await call("list", "limit", { limit: 50 });
  await call("list", "search", { search: "no such words" });
  await call("list", "archived", { archived: true, limit: 50 });
  await call("ready", "");
  await call("overview", "", { rows: 10 });
  await call("history", "limit", { limit: 50 });
  await call("history", "taskId", { taskId: focus });
  await call("inbox", "");
  await call("doctor", "");
  await metered("live()", async () => {
    let stop;
    await new Promise((resolve) => {
      stop = list.live().subscribe(resolve);
    });
    stop();
  });
}

async function write() {
  const { id } = await call("create", "", { subject: "Spare", blockedBy: [focus] });
  await call("update", "edge removed", id, { removeBlockedBy: [focus] });
  await call("update", "edge added", focus, { addBlockedBy: [id] });
  await call("delete", "purge", id, { purge: true });
  await call("plan", "", [{ subject: "Planned", blockedBy: [focus] }]);
  await call("update", "", focus, { subject: "Renamed" });
  await call("note", "", focus, "A note");
  const claimed = await call("claim", "");
  await call("holds", "", claimed.id);
  await call("renew", "");
  await call("release", "", claimed.id);
  await call("complete", "", (await list.claim()).id);
  await list.update(claimed.id, { status: "pending", owner: "" });
  await call("complete", "force", focus, { force: true });
  await call("update", "reopened", focus, { status: "pending", owner: "" });
  await call("releaseAll", "", "bench");
}

async function useTools() {
  const runtime = createRuntime({ dir: list.settings.runsFolder, starter: "bench" });
  const runTools = createRunTools(() => runtime, { allowRun: true });
  const toolbox = createToolbox({
    tools: [...createTaskTools(list), todoWriteTool(), ...runTools],
  });
  async function tool(name, label, input) {
    const { text, isError } = await metered(`${name} ${label}`, () => toolbox.call(name, input));
    assert.ok(!isError, text);
    return text;
  }
  await tool("TaskGet", "", { taskId: focus });
  await tool("TaskList", "", {});
  await tool("TaskList", "ready", { ready: true });
  await tool("TaskList", "search", { search: "number 7" });
  await tool("TaskCreate", "", { subject: "Created", blockedBy: [focus] });
  await tool("TaskPlan", "", { tasks: [{ key: "a", subject: "Planned", blockedBy: [focus] }] });
  const [, taskId] = (await tool("TaskClaim", "", {})).match(/^Claimed task #(\d+)/);
  await tool("TaskUpdate", "completed", { taskId, status: "completed" });
  await tool("TaskUpdate", "reopened", { taskId, status: "pending", owner: "" });
  if (shape === "runs") {
    const todo = { content: "Do", status: "pending", activeForm: "Doing" };
    await tool("TodoWrite", "", { todos: [todo] });
    const [id] = (await tool("TaskRun", "", { command: "sleep 60" })).match(/\bb[0-9a-z]{8}\b/);
    await tool("TaskOutput", "", { task_id: id, block: false });
    await tool("TaskOutput", "with no id", {});
    await tool("TaskStop", "", { task_id: id });
  }
  await runtime.close();
}

/** On a copy, since the commands have yet to run on the list itself. */
async function move() {
  const copy = await openTaskList({ list: "copy" });
  const callCopy = caller(copy);
  await callCopy("load", "", await call("dump", ""));
  await callCopy("archive", "");
  await callCopy("restore", "", 1);
  await callCopy("reset", "");
  await copy.close();
}

await read();
await write();
await useTools();
if (shape === "standard") await move();
await list.close();
