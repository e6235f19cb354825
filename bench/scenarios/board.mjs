import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { openTaskList } from "@tasks/core";
import { chromium } from "playwright-core";
import { summarize, timeOnce } from "../frame/measure.mjs";
import { cli, scratchHome } from "../frame/scratch.mjs";
import { homeWith, workload } from "../frame/workload.mjs";

export const title = "the board in Chromium, from the command to a painted page";

const buildChain = (size) =>
  workload(size).map((task, at) => ({ ...task, blockedBy: at ? [at] : [] }));

/** Resolves, with the time, once the page has painted something that the selector finds. */
function waitForPaint(page, selector) {
  return page.evaluate(async (wanted) => {
    while (!document.querySelector(wanted)) await new Promise(requestAnimationFrame);
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    return Date.now();
  }, selector);
}

/** Opens a tab, starts a board, and calls `measure` with its address and its start-up time. */
async function withBoard(browser, env, measure) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const began = performance.now();
  const board = spawn(process.execPath, [cli, "board", "--json"], { env });
  const exited = once(board, "exit");
  try {
    const [line] = await Promise.race([once(board.stdout, "data"), exited]);
    return await measure({ page, url: JSON.parse(line).url, start: performance.now() - began });
  } finally {
    board.kill();
    await Promise.all([exited, page.close()]);
  }
}

/** One visit to a new board. Returns the time of each step. */
async function timeVisit({ page, url, start }, list) {
  const open = await timeOnce(async () => {
    await page.goto(url, { waitUntil: "commit" });
    await waitForPaint(page, ".card");
  });

  const changes = [];
  for (let change = 0; change < 3; change++) {
    // A lone change, and not the tail of a burst.
    await delay(200);
    const { id } = await list.create({ subject: "A new task", priority: 0 });
    const writtenAt = Date.now();
    changes.push((await waitForPaint(page, `[data-id="${id}"]`)) - writtenAt);
    await list.delete(id);
  }

  await delay(200);
  const graph = await timeOnce(async () => {
    await page.keyboard.press("2");
    await waitForPaint(page, ".node");
  });
  return { total: start + open, open, change: summarize(changes).median, graph };
}

/** Has a worker add `fileCount` files with 50,000 lines in all, and wait for a review. */
function createReview(fileCount) {
  const scratch = scratchHome();
  const cwd = path.join(scratch.home, "project");
  mkdirSync(cwd);
  writeFileSync(path.join(scratch.home, ".gitconfig"), "[user]\nname=Bench\nemail=b@example.com\n");
  scratch.run("git", ["-C", cwd, "init"]);
  scratch.run("git", ["-C", cwd, "commit", "--allow-empty", "-m", "Start"]);
  scratch.tasks("add", "A large change");
  const line = "export const value%g = computeSomething(with, a, few, arguments);";
  const script = `for n in $(seq ${fileCount}); do seq -f "${line} // $n" ${50_000 / fileCount} > $n.js; done`;
  const argv = [cli, "work", "--review", "--run", script];
  const { status, stderr } = spawnSync(process.execPath, argv, { cwd, env: scratch.env });
  if (status !== 4) throw new Error(`The worker did not wait for a review: ${stderr}`);
  return scratch;
}

/** The time from a click on "Review changes" to the first painted lines of the diff. */
async function timeDiff({ page, url }) {
  await page.goto(url);
  const link = await page.waitForSelector("text=Review changes");
  return timeOnce(async () => {
    await link.evaluate((element) => element.click());
    await waitForPaint(page, ".diff-line");
  });
}

const steps = {
  total: { what: "command to usable page", atMost: 1000 },
  open: { what: "address to usable page" },
  change: { what: "another process's change to the page", atMost: 100 },
  graph: { what: "first drawing of the graph", atMost: 1000 },
};

export async function run({ sizes, quick, report }) {
  const executablePath = spawnSync("which", ["chromium"], { encoding: "utf8" }).stdout.trim();
  if (!executablePath) return console.log("Skipped: Chromium is not on PATH.");
  const rounds = quick ? 1 : 5;
  const lists = sizes.map((size) => [`${size.toLocaleString("en")} tasks`, workload(size)]);
  lists.push([`a chain of ${sizes.at(-1).toLocaleString("en")}`, buildChain(sizes.at(-1))]);
  const browser = await chromium.launch({
    executablePath,
    args: ["--disable-quic", "--disable-gpu"],
  });
  try {
    for (const [name, tasks] of lists) {
      const home = await homeWith(tasks);
      const list = await openTaskList({ ...home.options, oneShot: true });
      const visits = [];
      for (let round = 0; round < rounds; round++)
        visits.push(await withBoard(browser, home.env, (board) => timeVisit(board, list)));
      await list.close();
      for (const [step, { what, atMost }] of Object.entries(steps)) {
        report({
          what: `${name}: ${what}`,
          ours: summarize(visits.map((each) => each[step])),
          atMost,
        });
      }
    }
    for (const fileCount of [500, 1]) {
      const home = createReview(fileCount);
      const times = [];
      for (let round = 0; round < rounds; round++)
        times.push(await withBoard(browser, home.env, timeDiff));
      const files = fileCount === 1 ? "one file" : `${fileCount} files`;
      report({
        what: `a diff of 50,000 lines in ${files}: click to first lines`,
        ours: summarize(times),
        atMost: 1000,
      });
    }
  } finally {
    await browser.close();
  }
}
