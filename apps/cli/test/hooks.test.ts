import { expect, test } from "vitest";
import { program } from "./program.js";

test("remove takes several hooks at once only when told to", async () => {
  const { json } = program();
  await json(["hooks", "add", "TaskCreated", "true"]);
  expect((await json(["hooks", "remove"])).removed).toHaveLength(1);
  for (const event of ["TaskCreated", "TaskCompleted"]) await json(["hooks", "add", event, "true"]);
  expect((await json(["hooks", "remove"])).exit).toBe(2);
  expect((await json(["hooks", "remove", "--all"])).removed).toHaveLength(2);
});

test("a time-out of nothing, which would block every change, is refused", async () => {
  const { error } = await program().json(["hooks", "add", "TaskCreated", "true", "--timeout", "0"]);
  expect(error.message).toContain("more than 0");
});
