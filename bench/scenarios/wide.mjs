import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { figure, printTable } from "../frame/report.mjs";
import { removeScratch, scratchHome } from "../frame/scratch.mjs";
import { runCommands } from "./wide/commands.mjs";
import { shapes } from "./wide/shapes.mjs";

export const title = "every command, tool and list function on awkward shapes, worst growth first";
export const onlyWhenNamed = true;
export const defaultSizes = [100, 10_000, 100_000];

/** Ten times the input may cost twelve times as much. */
const slack = 1.2;
/** Each operation is timed once, and below this a pause of the collector would pass for growth. */
const noiseMs = 5;

/** What each operation cost on one shape at one size. */
async function measure(shape, size) {
  const { home, env } = scratchHome();
  const costs = [];
  async function start(program, ...words) {
    const file = fileURLToPath(new URL(`wide/${program}.mjs`, import.meta.url));
    const child = spawn(process.execPath, [file, ...words.map(String)], {
      env,
      cwd: home,
      stdio: ["ignore", "pipe", "pipe", "pipe"],
    });
    // The board serves until it is interrupted.
    if (words[0] === "tasks board") child.stdout.once("readable", () => child.kill("SIGINT"));
    const [[status], stdout, stderr, told] = await Promise.all([
      once(child, "exit"),
      ...child.stdio.slice(1).map((stream) => text(stream)),
    ]);
    if (status !== 0) throw new Error(`${words[0]} failed on ${shape}, ${size}: ${stderr}`);
    for (const line of told.trim().split("\n")) costs.push(JSON.parse(line));
    return stdout;
  }
  const count = Math.ceil(size * shapes[shape].share);
  const focus = shapes[shape].focus?.(count) ?? 1;
  await start("fill", shape, count);
  await start("calls", shape, focus);
  const tasks = (name, ...words) =>
    start("metered-cli", `tasks ${name}`, ...name.split(" "), ...words);
  await runCommands(tasks, { shape, focus, home });
  removeScratch();
  return costs;
}

/** From each size to the next. `excess` is over 1 where the target is missed. */
function growthOf(costs, sizes, clock) {
  return costs.slice(1).map((cost, at) => {
    const time = cost[clock] / Math.max(costs[at][clock], noiseMs);
    const memory = cost.megabytes / costs[at].megabytes;
    const atMost = (slack * sizes[at + 1]) / sizes[at];
    return { time, memory, atMost, excess: Math.max(time, memory || 0) / atMost };
  });
}

function print(rows, sizes, clock) {
  const cellsOf = ({ shape, name, costs, growth, excess }) => [
    shape,
    name,
    ...costs.map((cost) => `${figure(cost[clock])} ms, ${figure(cost.megabytes ?? NaN)} MB`),
    ...growth.map(({ time, memory }) => `${figure(time)} ×, ${figure(memory)} ×`),
    growth.length === 0 ? "" : excess > 1 ? "MISSED" : "met",
  ];
  const steps = rows[0].growth.map(({ atMost }) => `Growth, ≤ ${figure(atMost)}`);
  printTable([["Shape", "What", ...sizes.map(figure), ...steps, "Target"], ...rows.map(cellsOf)]);
}

export async function run({ sizes, options }) {
  const clock = options.cpu ? "cpu" : "wall";
  const names = options.shapes?.split(",") ?? Object.keys(shapes);
  const unknown = names.find((name) => !(name in shapes));
  if (unknown) throw new Error(`No shape is named ${unknown}. There are: ${Object.keys(shapes)}.`);

  const rows = [];
  try {
    for (const shape of names) {
      const bySize = [];
      for (const size of sizes) {
        console.error(`${shape}, ${figure(size)}`);
        bySize.push(await measure(shape, size));
      }
      for (const [at, { name }] of bySize[0].entries()) {
        const costs = bySize.map((each) => each[at]);
        const growth = growthOf(costs, sizes, clock);
        const excess = Math.max(0, ...growth.map((step) => step.excess));
        rows.push({ shape, name, costs, growth, excess });
      }
    }
  } finally {
    rows.sort((a, b) => b.excess - a.excess || b.costs.at(-1)[clock] - a.costs.at(-1)[clock]);
    if (rows.length > 0) print(rows, sizes, clock);
  }
  return rows;
}
