import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { connectRuntime } from "@tasks/runtime";
import { timeInTurn } from "../frame/measure.mjs";
import { withPueue } from "../frame/pueue.mjs";
import { scratchHome } from "../frame/scratch.mjs";

export const title =
  "background runs, compared with pueue (if it is on the PATH) and a shell's redirect";

const megabyte = 1024 * 1024;

export async function run(options) {
  await timeRoundTrip(options);
  await timeWithManyFinished(options);
  await timeThroughput(options);
  // Memory is read from /proc.
  if (!existsSync("/proc/self/smaps_rollup")) return;
  await measureIdleMemory(options);
  await measureOutputCap(options);
}

/** The CLI and the library on the runs of one list. */
function createHome() {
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

function readMegabytes(processId, file, field) {
  const text = readFileSync(`/proc/${Number.parseInt(processId, 10)}/${file}`, "utf8");
  return Number(text.match(new RegExp(`^${field}:\\s+(\\d+)`, "m"))[1]) / 1024;
}

async function timeRoundTrip({ quick, report }) {
  const { tasks, start, bareNode } = createHome();
  const works = {
    node: bareNode,
    ours: () =>
      assertCompleted(JSON.parse(tasks("output", start("true").id, "--wait", "--json")).run),
  };
  const rounds = { rounds: quick ? 1 : 15 };
  const timesWithPueue = await withPueue((pueue) => {
    const isDone = (id) => "Done" in JSON.parse(pueue("status", "--json")).tasks[id].status;
    // Polled, because `pueue wait` checks only every two seconds.
    function theirs() {
      for (const id = pueue("add", "--print-task-id", "true").trim(); !isDone(id); );
    }
    return timeInTurn({ ...works, theirs }, rounds);
  });
  const { ours, node, theirs } = timesWithPueue ?? (await timeInTurn(works, rounds));
  const what = "run true, then output --wait";
  report({ what, ours, against: "node -e 0", baseline: node });
  if (theirs) report({ what, ours, against: "pueue", baseline: theirs, atMost: 1 / 3 });
}

async function timeWithManyFinished({ quick, report }) {
  const count = quick ? 50 : 5000;
  const [few, many] = [createHome(), createHome()];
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
    report({ what, ours, against: "with one", baseline });
  }
}

async function timeThroughput({ quick, report }) {
  const megabytes = quick ? 10 : 1000;
  const { run, runtime, home: folder } = createHome();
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
  });
}

async function measureIdleMemory({ quick, report }) {
  const { start, runtime } = createHome();
  const runs = [start("sleep 600")];
  try {
    while (runs.length < (quick ? 3 : 100))
      runs.push(await runtime.start({ type: "local_bash", command: "sleep 600" }));
    // The supervisor is counted in full. The shells share one copy of their program, which is counted once.
    const shells = runs.reduce(
      (sum, run) => sum + readMegabytes(run.process, "smaps_rollup", "Pss"),
      0,
    );
    const ours = readMegabytes(runs[0].host, "status", "VmRSS") + shells;
    report({ what: `${runs.length} idle runs`, ours, unit: "MB" });
  } finally {
    await Promise.all(runs.map((run) => runtime.stopTask(run.id)));
  }
}

async function measureOutputCap({ quick, report }) {
  const megabytes = quick ? 50 : 5120;
  const { start, runtime } = createHome();
  const quiet = await runtime.wait(start("true").id);
  const baseline = readMegabytes(quiet.host, "status", "VmHWM");
  const { id, host, outputFile } = start(
    "--max-output",
    "5mb",
    `head -c ${megabytes * megabyte} /dev/zero; echo last`,
  );
  const folder = path.dirname(outputFile);
  let peakBytes = 0;
  const sampler = setInterval(() => {
    const sizes = readdirSync(folder).map(
      (name) => statSync(path.join(folder, name), { throwIfNoEntry: false })?.size ?? 0,
    );
    peakBytes = Math.max(
      peakBytes,
      sizes.reduce((sum, size) => sum + size),
    );
  }, 5);
  assertCompleted(await runtime.wait(id).finally(() => clearInterval(sampler)));
  if (!(await runtime.read(id)).output.endsWith("last\n")) throw new Error("The last line is lost");

  const what = `${megabytes} MB under a 5 MB cap`;
  report({ what: `${what}: peak disk use`, ours: peakBytes / megabyte, unit: "MB", atMost: 5 });
  const ours = readMegabytes(host, "status", "VmHWM");
  report({
    what: `${what}: peak memory`,
    ours,
    unit: "MB",
    against: "before",
    baseline,
  });
}
