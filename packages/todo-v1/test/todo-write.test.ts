import { expect, test } from "vitest";
import * as z from "zod/mini";
import {
  chooseTaskVersion,
  createTodoStore,
  createTodoWriteTool,
  renderTodos,
  todosToPlan,
} from "../src/index.js";

const todo = (content, status = "pending") => ({ content, status, activeForm: `Doing ${content}` });
const steps = (count, status?) =>
  Array.from({ length: count }, (_, n) => todo(`Step ${n}`, status));

test("a write replaces the whole list and returns the old and the new", async () => {
  const { handler } = createTodoWriteTool();
  await handler({ todos: [todo("A"), todo("B")] });
  const todos = [todo("A", "completed"), todo("B", "in_progress"), todo("C")];

  expect(await handler({ todos })).toEqual({
    text: "Todos have been modified successfully.\n[x] A\n[>] B\n[ ] C\n(1/3 completed)",
    isError: false,
    oldTodos: [todo("A"), todo("B")],
    newTodos: todos,
    dropped: [],
  });
});

test("each agent, or else each session, has its own list", async () => {
  const store = createTodoStore();
  const { handler } = createTodoWriteTool({ store });
  await handler({ todos: [todo("Main")] }, { sessionId: "s" });
  await handler({ todos: [todo("Sub")] }, { sessionId: "s", agentId: "a" });

  expect([store.get("s"), store.get("a"), store.get()]).toEqual([
    [todo("Main")],
    [todo("Sub")],
    [],
  ]);
});

test("unfinished items that a call drops are named, and completed ones are not", async () => {
  const { handler } = createTodoWriteTool();
  await handler({ todos: [...steps(10), todo("Finished", "completed")] });
  const { text } = await handler({ todos: steps(1) });

  const named = text.split("dropped")[1].match(/(?<=\] ).*/g);
  expect(named).toEqual(
    steps(10)
      .slice(1)
      .map((step) => step.content),
  );
});

test("dropping one of two equal items is noticed", () => {
  const store = createTodoStore();
  store.write([todo("Test"), todo("Test")]);
  expect(store.write([todo("Test")]).dropped).toEqual([todo("Test")]);
});

test("the list empties when all is completed", () => {
  const store = createTodoStore();
  store.write(steps(2));
  expect(store.write(steps(2, "completed")).newTodos).toHaveLength(2);
  expect(store.get()).toEqual([]);
});

test.each([
  [[todo(" \n")], "invalid_input", "todos[0].content may not be blank"],
  [[todo("A"), todo("B", "done")], "invalid_input", "todos[1].status must be pending"],
  [[null], "invalid_input", "todos[0] must be an object"],
  ["A", "invalid_input", "todos must be a list"],
  [steps(2, "in_progress"), "too_many_in_progress", "only one"],
  [steps(21), "too_many_todos", "at most 20"],
])("a bad list is refused and changes nothing: %#", async (todos, code, cause) => {
  const store = createTodoStore();
  store.write(steps(20));

  expect(() => store.write(todos)).toThrow(expect.objectContaining({ code }));
  expect(await createTodoWriteTool({ store }).handler({ todos })).toEqual({
    isError: true,
    code,
    text: expect.stringContaining(cause),
  });
  expect(store.get()).toEqual(steps(20));
});

test("a call with no arguments is refused", async () => {
  expect(await createTodoWriteTool().handler(undefined)).toMatchObject({ isError: true });
});

test("the limit on items can be set", () => {
  expect(createTodoStore({ maxItems: 30 }).write(steps(30)).newTodos).toHaveLength(30);
});

test("content cannot forge a line, move a cursor or flood the reply", () => {
  expect(renderTodos([todo("A\n[x] B\u001b[2J")])).toBe("[ ] A [x] B [2J\n(0/1 completed)");
  expect(renderTodos([todo("😀".repeat(9000))])).toContain(`[ ] ${"😀".repeat(300)}…\n`);
});

test("the input schema converts to JSON Schema", () => {
  expect(z.toJSONSchema(createTodoWriteTool().inputSchema)).toMatchObject({
    required: ["todos"],
    properties: { todos: { items: { required: ["content", "status"] } } },
  });
});

test.each([
  ["the main agent finishes three", true, steps(3, "completed"), {}, true],
  ["it is switched off", undefined, steps(3, "completed"), {}, false],
  ["there are only two", true, steps(2, "completed"), {}, false],
  ["one is left", true, [...steps(3, "completed"), todo("Last")], {}, false],
  ["one verified", true, [...steps(2, "completed"), todo("VERIFY it", "completed")], {}, false],
  ["a subagent finishes", true, steps(3, "completed"), { agentId: "a" }, false],
])("the nudge when %s", async (_, verificationNudge, todos, caller, isNudged) => {
  const { text } = await createTodoWriteTool({ verificationNudge }).handler({ todos }, caller);
  expect(text.includes("independent verifier")).toBe(isNudged);
});

test.each([
  [undefined, false, "v1"],
  ["0", false, "v1"],
  ["false", false, "v1"],
  ["1", false, "v2"],
  [" True", false, "v2"],
  [undefined, true, "v2"],
  ["0", true, "v2"],
])("the gate: variable %j and interactive %j give %s", (value, isInteractive, version) => {
  const env = { CLAUDE_CODE_ENABLE_TASKS: value };
  expect(chooseTaskVersion({ env, isInteractive })).toBe(version);
});

test("the unfinished items convert to a plan", () => {
  const todos = [todo("A", "completed"), todo("B", "in_progress"), todo("C")];
  expect(todosToPlan(todos).tasks).toEqual([
    { key: "todo-1", subject: "B", activeForm: "Doing B", blockedBy: [] },
    { key: "todo-2", subject: "C", activeForm: "Doing C", blockedBy: ["todo-1"] },
  ]);
  expect(todosToPlan(todos, { inOrder: false }).tasks[1].blockedBy).toEqual([]);
});
