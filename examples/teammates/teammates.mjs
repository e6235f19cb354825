// Three teammates in one process work through a temporary list. One throws, and another takes its task.
//
//   node examples/teammates/teammates.mjs
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { openTaskList } from "@tasks/core";
import { createRuntime, currentTeammate } from "@tasks/runtime";

const dir = mkdtempSync(path.join(tmpdir(), "tasks-team-"));
const shared = await openTaskList({ dir, list: "guide", agent: "lead" });
const runtime = createRuntime({ dir: shared.settings.runsFolder });
const languages = ["French", "German", "Hindi", "Japanese", "Polish", "Spanish"];
await shared.plan(languages.map((key) => ({ key, subject: `Translate the guide into ${key}` })));

async function translate() {
  // Code at any call depth can find out which teammate is running it.
  const { name, signal } = currentTeammate();
  await delay(20, undefined, { signal });
  if (name === "carol") throw new Error("Out of quota");
  return `Done by ${name}`;
}

async function work({ list, signal }) {
  for (;;) {
    const { completed, total } = await list.counts();
    if (completed === total) return;
    const task = await list.claim({ wait: 100, signal });
    if (task) await list.complete(task.id, { result: await translate() });
  }
}

const runs = await Promise.all(
  ["carol", "alice", "bob"].map((name) =>
    runtime.run({ type: "in_process_teammate", name, list: shared, work }),
  ),
);
for (const { name, status, error, releasedCount } of runs) {
  console.log(`${name} ${status}${error ? `: ${error}. Released ${releasedCount}` : ""}`);
}
for (const { subject, result } of (await shared.list()).tasks) console.log(`${subject}: ${result}`);

await runtime.close();
await shared.close();
rmSync(dir, { recursive: true });
