import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { connectRuntime } from "@tasks/runtime";
import { timeInTurn } from "../frame/measure.mjs";
import { withPueue } from "../frame/pueue.mjs";
import { scratchHome } from "../frame/scratch.mjs";

export const title = "background runs, beside pueue (if it is on the PATH) and a shell's redirect";

const megabyte = 1024 * 1024;

export async function run(options) {
  await roundTrip(options);
  await manyFinished(options);
  await throughput(options);
  // Memory is read from /proc.
  if (!existsSync("/proc/self/smaps_rollup")) return;
  await idleMemory(options);
  await flood(options);
}

/** The CLI and the library on the runs of one list. */
function home() {
  const scratch = scratchHome();
  const start = (...words) => JSON.parse(scratch.tasks("run", "--json", ...words)).run;
  return {
    ...scratch,
    start,
    runtime: connectRuntime({ dir: path.join(scratch.folder, ".runs") }),
  };
}

function assertCompleted(run) {
  if (run.status !== "completed")
    throw new Error(`${run.description} ended ${run.status}: ${run.error}`);
}

function megabytesOf(processId, file, field) {
  const text = readFileSync(`/proc/${Number.parseInt(processId, 10)}/${file}`, "utf8");
  return Number(text.match(new RegExp(`^${field}:\\s+(\\d+)`, "m"))[1]) / 1024;
}

async function roundTrip({ quick, report }) {
  const { tasks, start, bareNode } = home();
  const works = {
    node: bareNode,
    ours: () =>
      assertCompleted(JSON.parse(tasks("output", start("true").id, "--wait", "--json")).run),
  };
  const rounds = { rounds: quick ? 1 : 15 };
  const besidePueue = await withPueue((pueue) => {
    const isDone = (id) => "Done" in JSON.parse(pueue("status", "--json")).tasks[id].status;
    // Polled, because `pueue wait` looks only every two seconds.
    function theirs() {
      for (const id = pueue("add", "--print-task-id", "true").trim(); !isDone(id); );
    }
    return timeInTurn({ ...works, theirs }, rounds);
  });
  const { ours, node, theirs } = besidePueue ?? (await timeInTurn(works, rounds));
  const what = "run true, then output --wait";
  report({ what, ours, against: "node -e 0", baseline: node });
  if (theirs) report({ what, ours, against: "pueue", baseline: theirs, atMost: 1 / 3 });
}

async function manyFinished({ quick, report }) {
  const count = quick ? 50 : 5000;
  const [few, many] = [home(), home()];
  for (const each of [few, many]) each.first = await each.runtime.wait(each.start("true").id);
  for (let number = 1; number < count; number++) {
    const id = `b${String(number).padStart(8, "0")}`;
    const record = path.join(many.runtime.dir, "ended", `${id}.json`);
    writeFileSync(record, JSON.stringify({ ...many.first, id }));
  }
  const commands = {
    ps: ({ tasks }) => tasks("ps"),
    output: ({ tasks, first }) => tasks("output", first.id, "--json"),
    run: ({ start }) => start("true"),
  };
  for (const [name, command] of Object.entries(commands)) {
    const { ours, baseline } = await timeInTurn(
      { ours: () => command(many), baseline: () => command(few) },
      { rounds: quick ? 1 : 9 },
    );
    const what = `${name}, with ${count} finished runs`;
    report({ what, ours, against: "with one", baseline, atMost: 1.5 });
  }
}

async function throughput({ quick, report }) {
  const megabytes = quick ? 10 : 1000;
  const { run, runtime, home: folder } = home();
  const command = `yes "A line of about the length that a build prints" | head -c ${megabytes * megabyte}`;
  const { redirect, ours } = await timeInTurn(
    {
      redirect() {
        run("sh", ["-c", `${command} > plain`]);
        rmSync(path.join(folder, "plain"));
      },
      async ours() {
        assertCompleted(await runtime.run({ type: "local_bash", command }));
        await runtime.clean();
      },
    },
    { rounds: quick ? 1 : 5, warmUp: 0 },
  );
  report({
    what: `${megabytes} MB of output`,
    ours,
    against: "a redirect",
    baseline: redirect,
    atMost: 2,
  });
}

async function idleMemory({ quick, report }) {
  const { start, runtime } = home();
  const runs = [start("sleep 600")];
  try {
    while (runs.length < (quick ? 3 : 100))
      runs.push(await runtime.start({ type: "local_bash", command: "sleep 600" }));
    // The supervisor in full. The shells share one copy of their program, which is counted once.
    const shells = runs.reduce(
      (sum, run) => sum + megabytesOf(run.process, "smaps_rollup", "Pss"),
      0,
    );
    const ours = megabytesOf(runs[0].host, "status", "VmRSS") + shells;
    report({ what: `${runs.length} idle runs`, ours, unit: "MB", atMost: 200 });
  } finally {
    await Promise.all(runs.map((run) => runtime.stopTask(run.id)));
  }
}

async function flood({ quick, report }) {
  const megabytes = quick ? 50 : 5120;
  const { start, runtime } = home();
  const quiet = await runtime.wait(start("true").id);
  const baseline = megabytesOf(quiet.host, "status", "VmHWM");
  const { id, host, outputFile } = start(
    "--max-output",
    "5mb",
    `head -c ${megabytes * megabyte} /dev/zero; echo last`,
  );
  const folder = path.dirname(outputFile);
  let mostBytes = 0;
  const sampler = setInterval(() => {
    const sizes = readdirSync(folder).map(
      (name) => statSync(path.join(folder, name), { throwIfNoEntry: false })?.size ?? 0,
    );
    mostBytes = Math.max(
      mostBytes,
      sizes.reduce((sum, size) => sum + size),
    );
  }, 5);
  assertCompleted(await runtime.wait(id).finally(() => clearInterval(sampler)));
  if (!(await runtime.read(id)).output.endsWith("last\n")) throw new Error("The last line is lost");

  const what = `${megabytes} MB under a 5 MB cap`;
  report({ what: `${what}: most disk`, ours: mostBytes / megabyte, unit: "MB", atMost: 5 });
  const ours = megabytesOf(host, "status", "VmHWM");
  report({
    what: `${what}: peak memory`,
    ours,
    unit: "MB",
    against: "before",
    baseline,
    atMost: 1.5,
  });
}
