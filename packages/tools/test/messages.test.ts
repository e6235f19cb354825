import { expect, test } from "vitest";
import { openAgent } from "./agents.js";

const message = "is assigned to you";

async function assignToBob() {
  const { dir, list } = await openAgent("alice");
  await list.create({ subject: "Write the API" });
  await list.update(1, { owner: "bob" });
  return () => openAgent("bob", { dir });
}

test("a message is repeated until a session goes on after receiving it", async () => {
  const startSession = await assignToBob();
  expect(await (await startSession()).say("TaskList")).toContain(message);
  const bob = await startSession();
  expect(await bob.say("TaskList")).toContain(message);
  expect(await bob.say("TaskList")).not.toContain(message);
  expect(await (await startSession()).say("TaskList")).not.toContain(message);
});

test("a message is repeated when its result is cut off on the way", async () => {
  const bob = await (await assignToBob())();
  const request = new AbortController();
  expect((await bob.call("TaskList", {}, { signal: request.signal })).text).toContain(message);
  request.abort();
  expect(await bob.say("TaskList")).toContain(message);
});

test("parallel calls carry a message once, and do not confirm it", async () => {
  const bob = await (await assignToBob())();
  const results = await Promise.all([1, 2, 3].map(() => bob.say("TaskList")));
  expect(results.filter((text) => text.includes(message))).toHaveLength(1);
  expect(await bob.list.peekInbox()).toHaveLength(1);
});
