import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { openTaskList } from "@tasks/core";
import { summarize, timeOnce } from "../frame/measure.mjs";
import { cli } from "../frame/scratch.mjs";
import { homeWith, workload } from "../frame/workload.mjs";

export const title = "how soon other processes learn of a change, or of an agent's death";

// Only the tasks that a round adds have this label, so a claim has to wait for one.
const label = "awaited";

async function startAgent({ env, home }) {
  const command = { command: process.execPath, args: [cli, "mcp"], env, cwd: home };
  const transport = new StdioClientTransport(command);
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(transport);
  return {
    pid: transport.pid,
    close: () => client.close(),
    async claim(wait) {
      const { content } = await client.callTool({ name: "TaskClaim", arguments: { label, wait } });
      return content[0].text;
    },
  };
}

/** Gives a process time to start waiting. The pause varies, so that rounds do not align with its timers. */
const pause = (round) => delay(150 + ((round * 97) % 400));

async function timeWaitingClaim(list, waiter, round) {
  const claiming = waiter.claim(30_000);
  await pause(round);
  return timeOnce(async () => {
    const { id } = await list.create({ subject: "Awaited", labels: [label] });
    assert.match(await claiming, new RegExp(`^Claimed task #${id}:`));
  });
}

async function timeWatch(list, watch, round) {
  const subject = `Watched in round ${round}.`;
  await pause(round);
  let printed = "";
  const collect = (chunk) => (printed += chunk);
  watch.stdout.on("data", collect);
  const milliseconds = await timeOnce(async () => {
    await list.create({ subject });
    while (!printed.includes(subject)) await once(watch.stdout, "data");
  });
  watch.stdout.off("data", collect);
  return milliseconds;
}

async function timeRecovery(list, waiter, agentToKill, round) {
  const { id } = await list.create({ subject: "Left behind", labels: [label] });
  assert.match(await agentToKill.claim(30_000), /^Claimed/);
  await list.note(id, "Half done");
  const claiming = waiter.claim(30_000);
  await pause(round);
  return timeOnce(async () => {
    process.kill(agentToKill.pid, "SIGKILL");
    assert.match(await claiming, new RegExp(`^Claimed task #${id}:.*Half done`, "s"));
  });
}

export async function run({ sizes, quick, report }) {
  const sample = async (measure) => {
    const times = [];
    for (let round = 0; round < (quick ? 1 : 11); round++) times.push(await measure(round));
    return times;
  };
  for (const size of sizes) {
    const scratch = await homeWith(workload(size));
    const tasks = `${size.toLocaleString("en")} tasks`;
    const list = await openTaskList(scratch.options);
    const waiter = await startAgent({ ...scratch, env: { ...scratch.env, TASKS_AGENT: "waiter" } });
    const watch = spawn(process.execPath, [cli, "watch"], { env: scratch.env, cwd: scratch.home });
    const watchEnded = once(watch, "exit");
    try {
      await Promise.all([once(watch.stdout, "data"), waiter.claim(0)]);
      const watched = await sample((round) => timeWatch(list, watch, round));
      report({ what: `a change to watch, ${tasks}`, ours: summarize(watched), atMost: 100 });
      watch.kill();

      const claimed = await sample((round) => timeWaitingClaim(list, waiter, round));
      const what = `a change to a waiting TaskClaim, ${tasks}`;
      report({ what, ours: summarize(claimed), atMost: 100 });

      const recovered = await sample(async (round) => {
        const agentToKill = await startAgent(scratch);
        return timeRecovery(list, waiter, agentToKill, round).finally(agentToKill.close);
      });
      report({
        what: `a killed agent's task to a waiting TaskClaim, slowest, ${tasks}`,
        ours: Math.max(...recovered),
      });
    } finally {
      watch.kill();
      await Promise.all([watchEnded, waiter.close(), list.close()]);
    }
  }
}
