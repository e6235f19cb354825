// Usage: agent.mjs CORE NAME, where CORE is the URL of a build of @tasks/core. Works until nothing
// is ready, then sends its parent the ids that it took and its processor time.
import assert from "node:assert/strict";

const { openTaskList } = await import(process.argv[2]);
const list = await openTaskList({ agent: process.argv[3] });
const taken = [];
// Whoever completes a task claims again, so the last of a chain is never left behind.
for (let task = await list.claim(); task; task = await list.claim()) {
  assert.equal(task.blockerResults.length, task.blockedBy.length);
  taken.push(task.id);
  await list.complete(task.id);
}
const { user, system } = process.cpuUsage();
process.send({ taken, cpuMs: (user + system) / 1000 }, () => process.disconnect());
