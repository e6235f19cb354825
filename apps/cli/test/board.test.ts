import { spawnSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import path from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { missingForAgents, runWithAgents } from "@tasks/test-support/agents";
import { chromiumPages } from "@tasks/test-support/chromium";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";
import { bin, program } from "./program.js";
import { planned } from "./work-setting.js";

const openPage = chromiumPages();

async function serve(tasks: ReturnType<typeof program>, ...argv: string[]) {
  const board = tasks.start(["board", "--json", ...argv]);
  await expect.poll(() => board.output.stdout).toContain("\n");
  return { ...board, url: JSON.parse(board.output.stdout).url as string };
}

test("board prints its address, serves until Ctrl-C, and exits cleanly", async () => {
  const board = program().start(["board", "--port", "0"]);
  await expect.poll(() => board.output.stdout).toContain("Ctrl-C");
  const [url = ""] = board.output.stdout.match(/http:\/\/127\.0\.0\.1:\d+\/\?token=\w+/) ?? [];
  expect(await (await fetch(url)).text()).toContain("<!doctype html>");
  const events = await fetch(url.replace("/?", "/api/events?"));
  expect(events.status).toBe(200);

  board.child.kill("SIGINT");
  expect(await board.ended).toMatchObject({ code: 0, stderr: "" });
});

test("an open page reconnects after Ctrl-C and another tasks board", async (context) => {
  const tasks = program();
  const first = await serve(tasks);
  const page = await openPage(context, first.url);
  await page.getByText("No tasks yet").waitFor();
  first.child.kill("SIGINT");
  await first.ended;
  await tasks.run(["add", "Added meanwhile"]);
  await serve(tasks);
  await page.getByText("Added meanwhile").waitFor();
  expect((await fetch(first.url)).status).toBe(401);
});

test("a port that is taken, or is no port, gets an error that names the cause", async () => {
  const tasks = program();
  const { port } = new URL((await serve(tasks)).url);
  expect(await tasks.json(["board", "--port", port])).toMatchObject({
    exit: 1,
    error: { code: "port_unavailable", message: expect.stringContaining("another program") },
  });
  expect((await tasks.json(["board", "--port", "70000"])).exit).toBe(2);
});

test("other commands run without the page, so it cannot slow their start", () => {
  const { env, cwd } = program();
  const copy = scratchFolder();
  const isPage = (file: string) =>
    file.endsWith(".js") && readFileSync(file, "utf8").includes("The board needs JavaScript");
  cpSync(path.dirname(bin), copy, { recursive: true, filter: (file) => !isPage(file) });
  const exitOf = (command: string) =>
    spawnSync(process.execPath, [path.join(copy, "bin.js"), command], { env, cwd, timeout: 30_000 })
      .status;
  expect(["list", "ps", "graph", "board"].map(exitOf)).toEqual([0, 0, 0, 1]);
});

test("a change made with the CLI appears with no reload, and HTML stays text", async (context) => {
  const tasks = program();
  const page = await openPage(context, (await serve(tasks)).url);
  await page.getByText("No tasks yet").waitFor();
  let loads = 0;
  page.on("load", () => loads++);

  const subject = `<img src=x onerror="document.title='hit'"><b>bold</b>`;
  await tasks.run(["add", subject]);
  await page.getByRole("region", { name: "Ready" }).getByText(subject).waitFor();
  expect(await page.locator("main img, main b").count()).toBe(0);

  await tasks.run(["done", "1"]);
  await page.getByRole("region", { name: "Done" }).getByText(subject).waitFor();
  expect(loads).toBe(0);
});

test("a run started with the CLI can be read and stopped from the page", async (context) => {
  const tasks = program();
  const page = await openPage(context, `${(await serve(tasks)).url}#/runs`);
  const { run } = await tasks.json(["run", "--timeout", "1m", "echo $((6 * 7)); sleep 60"]);
  await page.getByRole("link", { name: run.id }).click();
  await page.getByRole("log").getByText("42").waitFor();

  await page.getByRole("button", { name: "Stop" }).click();
  await page.getByText(`Stopped ${run.id}`).waitFor();
  expect((await tasks.json(["output", run.id])).run.status).toBe("killed");
});

test("a task that an MCP agent left pending is abandoned here, as in the CLI", async (context) => {
  const tasks = program();
  await tasks.run(["add", "Write the API"]);
  const client = new Client({ name: "test", version: "1" });
  const server = { command: process.execPath, args: [bin, "mcp"] };
  const env = tasks.env as Record<string, string>;
  await client.connect(new StdioClientTransport({ ...server, env, cwd: tasks.cwd }));
  await client.callTool({ name: "TaskClaim", arguments: {} });
  await client.callTool({ name: "TaskUpdate", arguments: { taskId: "1", status: "pending" } });
  await client.close();

  const page = await openPage(context, (await serve(tasks)).url);
  await page.getByRole("link", { name: "#1 Abandoned" }).click();
  await page.getByText(/The process of \S+ has ended.*just now/).waitFor();
  expect((await tasks.json(["show", "1"])).task.stage).toBe("abandoned");
});

test("with Claude Code, the board shows a question, a pause at a limit and the cost", async (context) => {
  skipIfMissing(context, missingForAgents());
  const tasks = await planned([{ subject: "Write the file" }]);
  tasks.makeRepository();
  const page = await openPage(context, (await serve(tasks)).url);
  const header = page.getByRole("banner");
  const limit = () => {
    const resetsAt = (Math.floor(Date.now() / 1000) + 5) * 1000;
    return { apiError: { status: 429, message: "Limit", resetsAt }, untilNextPrompt: true };
  };
  const steps = [
    { mcp: "TaskAsk", input: { taskId: "1", question: "Which colour?" } },
    { text: "I have asked" },
    limit,
    { write: "colour.txt", content: "vermilion\n" },
    { text: "TASK COMPLETE" },
  ];
  const work =
    "work --json --watch --max-tasks 1 --worktree --agent claude --allow edit --budget 50";
  const ended = runWithAgents(["node", bin, ...work.split(" ")], {
    cwd: tasks.cwd,
    home: tasks.home,
    scripts: [{ steps }],
    env: { TASKS_LIST: "demo", CLAUDE_CODE_OAUTH_TOKEN: "subscription" },
  });

  await page.getByText("Which colour?").waitFor({ timeout: 90_000 });
  await page.getByLabel("Your answer to #1").fill("Vermilion");
  await page.getByRole("button", { name: "Answer" }).click();
  await header.getByText(/Worker paused until .*\d:\d\d/).waitFor();

  const { stdout, conversations } = await ended;
  expect(conversations[0].prompts[1]).toContain("Vermilion");
  const { costUsd } = JSON.parse(stdout).usage;
  expect(costUsd).toBeGreaterThan(0.005);
  await header.getByText(`$${costUsd.toFixed(2)} of $50.00`).waitFor();
  await page.getByRole("region", { name: "Done" }).getByText("1 file +1").click();
  await page
    .locator(".facts")
    .getByText(`$${costUsd.toFixed(2)}`)
    .waitFor();
}, 180_000);
