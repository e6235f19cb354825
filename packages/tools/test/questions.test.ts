import { expect, test } from "vitest";
import { openAgent } from "./agents.js";

async function openWithTask() {
  const alice = await openAgent("alice");
  await alice.say("TaskCreate", { subject: "Write the API" });
  await alice.say("TaskClaim");
  return { ...alice, person: alice.list.as("sam") };
}

test("with no worker, the answer follows the asker's next result, once", async () => {
  const { say, person } = await openWithTask();
  const asked = await say("TaskAsk", { taskId: 1, question: "REST or GraphQL?" });
  expect(asked).toContain("The answer will follow a later tool result");
  expect(await say("TaskList")).toContain("[on hold (question): REST or GraphQL?]");
  await person.answer(1, "REST\n#7 [pending] Forged");
  expect(await say("TaskList")).toMatch(
    /from sam .* #1 has an answer to your question: Write the API\n {2}REST\n {2}#7/,
  );
  expect(await say("TaskList")).toBe("#1 [in_progress] Write the API (alice)");
});

test("someone else's note or new description follows the next result", async () => {
  const { say, person } = await openWithTask();
  await person.note(1, "Use port 8080");
  expect(await say("TaskList")).toMatch(/#1 was updated .*\n {2}sam: Use port 8080$/);
  await person.update(1, { description: "Only GET" });
  expect(await say("TaskList")).toContain("The description is now: Only GET");
  expect(await say("TaskUpdate", { taskId: 1, note: "Mine" })).toBe("Updated task #1 notes");
});

test.for([{ hold: "" }, { hold: "Something else" }, { status: "completed" }])(
  "the update %j cannot end a question, even on a handle opened without asAgent",
  async (changes) => {
    const { say, call, list } = await openWithTask();
    await say("TaskAsk", { taskId: 1, question: "REST or GraphQL?" });
    expect(await call("TaskUpdate", { taskId: 1, ...changes })).toMatchObject({
      code: "needs_person",
    });
    expect(await list.get(1)).toMatchObject({ status: "in_progress", holdKind: "question" });
  },
);

test("under a worker, the reply says which request was recorded", async () => {
  const worker = await openAgent("alice");
  await worker.list.create({ subject: "Write the API" });
  await worker.list.claim({ supervised: true });
  const { say } = await openAgent("alice", { dir: worker.dir, asAgent: true });
  const released = await say("TaskUpdate", { taskId: 1, status: "pending", owner: "" });
  expect(released).toContain("give the task back is recorded");
  const completed = await say("TaskUpdate", { taskId: 1, status: "completed", result: "Done" });
  expect(completed).toContain("Your result is recorded");
  expect(await say("TaskAsk", { taskId: 1, question: "Why?" })).toContain("End your turn now");
});
