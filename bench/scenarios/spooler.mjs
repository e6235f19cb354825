import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { timeInTurn } from "../frame/measure.mjs";
import { scratchHome } from "../frame/scratch.mjs";
import { homeWith } from "../frame/workload.mjs";

export const title = "runs and a chain, compared with task-spooler, which keeps no record on disk";

const against = "task-spooler";

async function timeRoundTrip(tsp, { quick, report }) {
  const { tasks } = scratchHome();
  const { ours, baseline } = await timeInTurn(
    {
      ours() {
        const { id } = JSON.parse(tasks("run", "--json", "true")).run;
        assert.equal(JSON.parse(tasks("output", id, "--wait", "--json")).run.status, "completed");
      },
      // `tsp -w` exits with the job's exit code.
      baseline: () => tsp("-w", tsp("true")),
    },
    { rounds: quick ? 1 : 15 },
  );
  report({ what: "run true, then output --wait", ours, against, baseline });
}

async function timeChain(tsp, { quick, report }) {
  const [length, rounds] = quick ? [3, 1] : [200, 3];
  const links = Array.from({ length }, (_, at) => ({
    key: at + 1,
    subject: `Link ${at + 1}`,
    blockedBy: at === 0 ? [] : [at],
  }));
  let [scratch, gate, last] = [];
  const { ours, baseline } = await timeInTurn(
    {
      // Adding is not timed: the chain waits behind a job that blocks on a pipe.
      async prepare() {
        scratch = await homeWith(links);
        gate = path.join(scratch.home, "gate");
        scratch.run("mkfifo", [gate]);
        tsp("-C");
        last = tsp("cat", gate);
        for (const _ of links) last = tsp("-D", last, "true");
      },
      ours() {
        const { completed } = JSON.parse(scratch.tasks("work", "--run", "true", "--json"));
        assert.equal(completed.length, length);
      },
      baseline() {
        writeFileSync(gate, "");
        tsp("-w", last);
      },
      check: () => assert.equal(tsp("-l").match(/ finished +\S+ +0 /g).length, length + 1),
    },
    { rounds, warmUp: 0 },
  );
  report({ what: `a chain of ${length}`, ours, against, baseline });
}

export async function run(options) {
  if (!options.hasPeers) return console.log("Skipped: it needs --peers.");
  const { home, env, run } = scratchHome();
  // Its socket and its jobs' output go there.
  env.TMPDIR = home;
  const tsp = (...words) => run("tsp", words).trim();
  try {
    await timeRoundTrip(tsp, options);
    await timeChain(tsp, options);
  } finally {
    tsp("-K");
  }
}
