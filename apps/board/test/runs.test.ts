import { once } from "node:events";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { chromiumPages } from "@tasks/test-support/chromium";
import { expect, test } from "vitest";
import { cardsIn } from "./page-queries.js";
import { serveBoard, servePlan } from "./serve-board.js";

const openPage = chromiumPages();

test("a run's output shows as it arrives", async (context) => {
  const { url, host } = await serveBoard();
  const cwd = path.dirname(host.dir);
  const command = "echo one; until [ -e go ]; do sleep 0.02; done; echo two; sleep 60";
  const { id } = await host.start({ type: "local_bash", command, cwd });
  const page = await openPage(context, `${url}#/runs/${id}`);
  await expect.poll(() => page.getByRole("log").textContent()).toBe("one\n");
  writeFileSync(path.join(cwd, "go"), "");
  await expect.poll(() => page.getByRole("log").textContent()).toBe("one\ntwo\n");
});

test("of long output the page keeps the newest lines, and says so", async (context) => {
  const { url, host } = await serveBoard();
  const { id } = await host.run({ type: "local_bash", command: "seq 5000" });
  const page = await openPage(context, `${url}#/runs/${id}`);
  await page.getByText("Only the newest output is shown").waitFor();
  const lines = (await page.getByRole("log").textContent())?.trimEnd().split("\n");
  expect([lines?.at(0), lines?.at(-1)]).toEqual(["3001", "5000"]);
});

test("lines stay put while the reader is scrolled up", async (context) => {
  const { url, host } = await serveBoard();
  const cwd = path.dirname(host.dir);
  const command = "seq 3000; until [ -e go ]; do sleep 0.02; done; seq 3001 4000";
  const { id } = await host.start({ type: "local_bash", command, cwd });
  const page = await openPage(context, `${url}#/runs/${id}`);
  const log = page.getByRole("log");
  await log.getByText("3000").waitFor();
  await log.evaluate((element) => element.scrollTo(0, 500));
  const readView = () => log.evaluate(({ scrollTop, textContent }) => [scrollTop, textContent]);
  const before = await readView();

  writeFileSync(path.join(cwd, "go"), "");
  await page.locator(".panel-title").getByText("Completed").waitFor();
  expect(await readView()).toEqual(before);
  await page.getByRole("button", { name: "Follow new output" }).click();
  await log.getByText("4000").waitFor();
});

test("an agent's latest activity shows on its run and on its task", async (context) => {
  const { url, host, agent } = await servePlan();
  async function* messages({ signal }: { signal: AbortSignal }) {
    const tool = { type: "tool_use", id: "t1", name: "Edit", input: { file_path: "routes.ts" } };
    const usage = { input_tokens: 1200, output_tokens: 34 };
    yield { type: "assistant", message: { id: "m1", content: [tool], usage } };
    await once(signal, "abort");
  }
  const run = await host.start({
    type: "local_agent",
    prompt: "Write the API",
    agent: { protocol: "stream", messages },
  });
  await agent.linkRun(2, { run: run.id });
  const page = await openPage(context, url);
  await page.locator(cardsIn("In progress")).getByText("routes.ts").waitFor();

  await page.keyboard.press("3");
  await page.getByRole("link", { name: /local agent · task #2 · .*routes\.ts/ }).click();
  await page.getByText("1 tool call, 1,234 tokens").waitFor();
  await page.getByRole("log").getByText("routes.ts").waitFor();
  await page.getByRole("button", { name: "Stop" }).click();
  await page.locator(".panel-title").getByText("Stopped").waitFor();
});

test("runs have a search of their own", async (context) => {
  const { url, host } = await servePlan();
  await host.run({ type: "local_bash", command: "echo one" });
  const page = await openPage(context, `${url}#/board?search=ship`);
  await page.getByRole("link", { name: "Runs" }).click();
  await page.getByText("echo one").waitFor();
  await page.getByRole("searchbox").fill("two");
  await page.getByText("No run matches").waitFor();
  await page.getByRole("link", { name: "Board" }).click();
  await expect.poll(() => page.getByRole("searchbox").inputValue()).toBe("ship");
});
