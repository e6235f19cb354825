import { spawnSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import path from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { chromiumPages } from "@tasks/test-support/chromium";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";
import { bin, program } from "./program.js";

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
