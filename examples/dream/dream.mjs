// Completes some tasks on a temporary list, then summarizes their results with dream runs.
//
//   node examples/dream/dream.mjs
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { openTaskList } from "@tasks/core";
import { createRuntime, readDigest } from "@tasks/runtime";

const dir = mkdtempSync(path.join(tmpdir(), "tasks-dream-"));
const list = await openTaskList({ dir, list: "shop", agent: "alice" });
const runtime = createRuntime({ dir: list.settings.runsFolder });

async function finish(subject, outcome) {
  const { id } = await list.create({ subject });
  await list.complete(id, outcome);
}

async function dream() {
  // With `agent: { protocol: "claude" }`, a model writes the digest.
  const { taskCount } = await runtime.run({ type: "dream", list });
  console.log(`Folded in ${taskCount}:\n${readDigest(runtime.dir).text}\n`);
}

await finish("Choose a database", { result: "SQLite, in WAL mode" });
await finish("Store prices", { result: "Whole cents", note: "Floats lost a cent on refunds" });
await dream();

await list.archive();
await finish("Add search", { result: "FTS5 over names" });
await dream();

await runtime.close();
await list.close();
rmSync(dir, { recursive: true });
