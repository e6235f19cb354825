import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { connect } from "../frame/mcp.mjs";
import { timeInTurn } from "../frame/measure.mjs";
import { largestPeakMegabytes } from "../frame/memory.mjs";
import { medianOf } from "../frame/report.mjs";
import { workload } from "../frame/workload.mjs";
import {
  assertNamesReadyTask,
  firstTaskIn,
  isReadyIn,
  openEach,
  peersWithServers,
} from "../peers/index.mjs";
import * as ours from "../peers/ours.mjs";

export const title = "MCP servers through the official client";

const budgetOf = (work) => (work.endsWith(ours.name) ? undefined : 1000);

/** One system's calls to be timed, and a check that the writes among them were kept. */
function createCase({ name, tools, stored }, { call }, plan) {
  const changed = plan.findLast(isReadyIn(plan));
  let [created, updates] = [0, 0];
  const update = () =>
    call(tools.setStatus(changed.key, updates++ % 2 === 0 ? "in_progress" : "pending"));
  const calls = {
    async get(round) {
      const id = plan.length - (round % plan.length);
      assert.ok((await call(tools.get(id))).includes(`What task ${id} is about`));
    },
    ready: async () => assertNamesReadyTask(await call(tools.ready()), plan),
    create: () => call(tools.create(`A new task ${++created}`)),
    update,
  };
  if (tools.claim) {
    let claimed;
    calls.claim = async () => {
      claimed = firstTaskIn(await call(tools.claim()));
    };
    calls.release = () => call(tools.setStatus(claimed, "pending"));
  }
  return {
    works: Object.entries(calls).map(([each, work]) => [`${each} by ${name}`, work]),
    async check() {
      if (updates % 2 === 0) await update();
      const kept = await stored();
      assert.equal(kept.length, plan.length + created, `${name} did not create`);
      const { status } = kept.find(({ subject }) => subject === changed.subject);
      assert.equal(status, "in_progress", `${name} did not update`);
    },
  };
}

/** An agent thinks between its calls, and a server's cache may have expired by then. */
function timeAfterPauses(works, quick) {
  const readyCalls = Object.entries(works)
    .filter(([name]) => name.startsWith("ready"))
    .map(([name, work]) => [name.replace("ready", "ready after a pause"), work]);
  return timeInTurn(
    { pause: () => delay(quick ? 0 : 5000), ...Object.fromEntries(readyCalls) },
    { rounds: quick ? 1 : 3, warmUp: 0 },
  );
}

async function timeCalls(systems, plan, { quick, withPauses }) {
  const connections = [];
  try {
    for (const system of systems) connections.push(await connect(system));
    const cases = systems.map((system, at) => createCase(system, connections[at], plan));
    const works = Object.fromEntries(cases.flatMap((each) => each.works));
    const rounds = quick ? { rounds: 2, warmUp: 0 } : { rounds: 41, warmUp: 10 };
    const times = await timeInTurn(works, { ...rounds, budgetOf });
    if (withPauses) Object.assign(times, await timeAfterPauses(works, quick));
    const megabytes = connections.map(({ processId }) => largestPeakMegabytes(processId));
    for (const { check } of cases) await check();
    return { times, megabytes };
  } finally {
    await Promise.all(connections.map(({ close }) => close()));
  }
}

async function timeStarts(systems, quick) {
  const bytes = [];
  const works = { node: systems[0].bareNode };
  for (const [at, system] of systems.entries()) {
    let connection;
    works[`start by ${system.name}`] = async () => {
      connection = await connect(system);
      bytes[at] = Buffer.byteLength(JSON.stringify(await connection.listTools()));
    };
    works[`close by ${system.name}`] = () => connection.close();
  }
  const times = await timeInTurn(works, {
    rounds: quick ? 1 : 11,
    warmUp: 0,
    budgetOf: (work) => (work.startsWith("start") ? budgetOf(work) : undefined),
  });
  return { bytes, times };
}

export async function run({ sizes, quick, report, hasPeers }) {
  for (const size of sizes) {
    const plan = workload(size);
    const systems = await openEach([ours, ...(hasPeers ? peersWithServers : [])], plan);
    const names = systems.map(({ name }) => name);
    const sizeLabel = `${size.toLocaleString("en")} tasks`;
    const each = (times, call) => names.map((name) => times[`${call} by ${name}`]);

    /** Reports our figure against each peer's, or alone. `getTarget` may return a target ratio. */
    function compare(result, [our, ...theirs], getTarget) {
      if (theirs.length === 0 || result.atMost) report({ ...result, ours: our });
      for (const [at, baseline] of theirs.entries()) {
        const against = names[at + 1];
        const isBest = theirs.every((other) => medianOf(baseline) <= medianOf(other));
        const atMost = getTarget?.({ against, isBest });
        report({ ...result, ours: our, against, baseline, atMost });
      }
    }

    const isLast = size === sizes.at(-1);
    const { times, megabytes } = await timeCalls(systems, plan, { quick, withPauses: isLast });
    for (const call of ["get", "ready", "create", "update"]) {
      compare({ what: `${call}, ${sizeLabel}` }, each(times, call), ({ isBest }) =>
        isBest && size === 10_000 ? 1 / 10 : undefined,
      );
    }
    if (isLast)
      compare({ what: `ready after a pause, ${sizeLabel}` }, each(times, "ready after a pause"));
    const [[claim], [update]] = [each(times, "claim"), each(times, "update")];
    report({
      what: `claim, ${sizeLabel}`,
      ours: claim,
      against: "update",
      baseline: update,
    });
    if (megabytes[0] !== undefined) {
      const atMost = size === 10_000 ? 150 : undefined;
      compare({ what: `peak memory, ${sizeLabel}`, unit: "MB", atMost }, megabytes);
    }

    const starts = await timeStarts(systems, quick);
    const [what, start] = [`start to tools/list, ${sizeLabel}`, each(starts.times, "start")];
    report({ what, ours: start[0], against: "node -e 0", baseline: starts.times.node });
    if (hasPeers)
      compare({ what }, start, ({ against }) => (against === "Backlog.md" ? 1 / 2 : undefined));
    if (isLast) report({ what: "tools/list", ours: starts.bytes[0], unit: "bytes", atMost: 6500 });
  }
}
