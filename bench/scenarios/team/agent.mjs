// Usage: agent.mjs NAME. Works until nothing is ready, then sends its parent the ids that it took.
import assert from "node:assert/strict";
import { openTaskList } from "@tasks/core";

const list = await openTaskList({ agent: process.argv[2] });
const taken = [];
// Whoever completes a task claims again, so the last of a chain is never left behind.
for (let task = await list.claim(); task; task = await list.claim()) {
  assert.equal(task.blockerResults.length, task.blockedBy.length);
  taken.push(task.id);
  await list.complete(task.id);
}
process.send(taken, () => process.disconnect());
