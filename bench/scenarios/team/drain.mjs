import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { timeOnce } from "../../frame/measure.mjs";
import { homeWith, workload } from "../../frame/workload.mjs";

const agent = fileURLToPath(new URL("agent.mjs", import.meta.url));

/** Has processes complete a new list with the library of a built checkout. No task may go to two. */
export async function drain(checkout, size, processes) {
  const core = pathToFileURL(path.resolve(checkout, "packages/core/dist/index.js")).href;
  const { env } = await homeWith(workload(size, { completed: 0 }));
  const work = async (_, at) => {
    const child = fork(agent, [core, `agent-${at}`], { env });
    const [message, exit] = [once(child, "message"), once(child, "exit")];
    assert.deepEqual(await exit, [0, null]);
    return (await message)[0];
  };
  let agents;
  const milliseconds = await timeOnce(async () => {
    agents = await Promise.all(Array.from({ length: processes }, work));
  });
  const taken = agents.flatMap((each) => each.taken);
  assert.deepEqual([taken.length, new Set(taken).size], [size, size]);
  const cpuMs = agents.reduce((sum, each) => sum + each.cpuMs, 0);
  return { rate: size / (milliseconds / 1000), cpuMs: cpuMs / size };
}
