import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { openTaskList } from "@tasks/core";
import { chromium } from "playwright-core";
import { summarize, timeOnce } from "../frame/measure.mjs";
import { cli } from "../frame/scratch.mjs";
import { homeWith, workload } from "../frame/workload.mjs";

export const title = "the board in Chromium, from the command to a painted page";

const chainOf = (size) =>
  workload(size).map((task, at) => ({ ...task, blockedBy: at ? [at] : [] }));

/** Resolves, with the time, once the page has painted something that the selector finds. */
function painted(page, selector) {
  return page.evaluate(async (wanted) => {
    while (!document.querySelector(wanted)) await new Promise(requestAnimationFrame);
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    return Date.now();
  }, selector);
}

/** One visit to a new board, in a tab that is already open. Gives the time of each step. */
async function visit(browser, { env, options }) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const list = await openTaskList({ ...options, oneShot: true });
  const board = spawn(process.execPath, [cli, "board", "--json"], { env });
  const exited = once(board, "exit");
  try {
    let url;
    const start = await timeOnce(async () => {
      const [line] = await Promise.race([once(board.stdout, "data"), exited]);
      url = JSON.parse(line).url;
    });
    const open = await timeOnce(async () => {
      await page.goto(url, { waitUntil: "commit" });
      await painted(page, ".card");
    });

    const changes = [];
    for (let change = 0; change < 3; change++) {
      // A lone change, and not the tail of a burst.
      await delay(200);
      const { id } = await list.create({ subject: "A new task", priority: 0 });
      const writtenAt = Date.now();
      changes.push((await painted(page, `[data-id="${id}"]`)) - writtenAt);
      await list.delete(id);
    }

    await delay(200);
    const graph = await timeOnce(async () => {
      await page.keyboard.press("2");
      await painted(page, ".node");
    });
    return { total: start + open, open, change: summarize(changes).median, graph };
  } finally {
    board.kill();
    await Promise.all([exited, page.close(), list.close()]);
  }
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
  const lists = sizes.map((size) => [`${size.toLocaleString("en")} tasks`, workload(size)]);
  lists.push([`a chain of ${sizes.at(-1).toLocaleString("en")}`, chainOf(sizes.at(-1))]);
  const browser = await chromium.launch({
    executablePath,
    args: ["--disable-quic", "--disable-gpu"],
  });
  try {
    for (const [name, tasks] of lists) {
      const home = await homeWith(tasks);
      const visits = [];
      for (let round = 0; round < (quick ? 1 : 5); round++) visits.push(await visit(browser, home));
      for (const [step, { what, atMost }] of Object.entries(steps)) {
        report({
          what: `${name}: ${what}`,
          ours: summarize(visits.map((each) => each[step])),
          atMost,
        });
      }
    }
  } finally {
    await browser.close();
  }
}
