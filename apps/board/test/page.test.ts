import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import path from "node:path";
import { startBoard } from "@tasks/board";
import { chromiumPages } from "@tasks/test-support/chromium";
import axe from "axe-core";
import type { Page } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { served, servedPlan } from "./served.js";

const openPage = chromiumPages();

function idsIn(page: Page, selector: string) {
  return page.locator(selector).evaluateAll((items) => items.map((item) => item.dataset.id));
}

function expectIds(page: Page, selector: string, ids: number[]) {
  return expect.poll(() => idsIn(page, selector)).toEqual(ids.map(String));
}

const column = (name: string) => `[aria-label="${name}"] .card`;

test("tasks stand in four columns, and move as the list changes", async (context) => {
  const { url, list, agent } = await servedPlan();
  const page = await openPage(context, url);
  await expectIds(page, ".card", [4, 3, 2, 1]);
  await page.locator(column("Blocked")).getByText("Waits for #2").waitFor();
  await page.locator(column("In progress")).getByText("Writing routes").waitFor();

  await agent.complete(2);
  await expectIds(page, column("Ready"), [3, 4]);
  await expectIds(page, column("Done"), [2, 1]);
  await list.archive();
  await expectIds(page, ".card", [3, 4]);
});

test("the page says when its connection drops, and then catches up", async (context) => {
  const { url, list } = await servedPlan();
  const sockets: Socket[] = [];
  let isDown = false;
  const tunnel = createServer((near) => {
    if (isDown) return void near.destroy();
    const far = connect(Number(new URL(url).port), "127.0.0.1");
    for (const socket of [near, far]) sockets.push(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void tunnel.close());
  await once(tunnel, "listening");
  const page = await openPage(
    context,
    url.replace(/:\d+/, `:${(tunnel.address() as AddressInfo).port}`),
  );
  await expectIds(page, column("Ready"), [3]);

  isDown = true;
  for (const socket of sockets) socket.destroy();
  await page.getByRole("alert").getByText("is lost").waitFor();
  await list.delete(3);
  await list.create({ subject: "Added meanwhile" });
  isDown = false;
  await expectIds(page, column("Ready"), [5]);
  expect(await page.getByRole("alert").count()).toBe(0);
});

test("a page from an earlier board is told to open the new address", async (context) => {
  const { url, board, list, runtime } = await servedPlan();
  const page = await openPage(context, url);
  await page.getByText("Ship it").waitFor();
  await board.close();
  onTestFinished((await startBoard({ list, runtime, port: Number(new URL(url).port) })).close);
  await page.getByRole("alert").getByText("This address is out of date").waitFor();
});

test("search reaches descriptions, results and new notes, and filters narrow it", async (context) => {
  const { url, list } = await servedPlan();
  const page = await openPage(context, url);
  const search = page.getByRole("searchbox");
  await search.fill("TABLES");
  await expectIds(page, ".card", [1]);
  await search.fill("#4");
  await expectIds(page, ".card", [4]);
  await search.fill("quotas");
  await expectIds(page, ".card", [3]);
  await list.note(2, "Check the quotas");
  await expectIds(page, ".card", [3, 2]);

  await page.getByRole("combobox", { name: "Owner" }).selectOption("codex");
  await expectIds(page, ".card", [2]);
  await page.getByRole("combobox", { name: "Label" }).selectOption("db");
  await page.getByRole("button", { name: "Clear the filters" }).click();
  await page.getByRole("combobox", { name: "Priority" }).selectOption("0");
  await expectIds(page, ".card", [3]);
});

test("a refused task keeps what was typed, and is added once it is mended", async (context) => {
  const { url, list } = await servedPlan();
  const page = await openPage(context, url);
  await page.getByRole("button", { name: "New task" }).click();
  await page.getByLabel("Subject").fill("Announce it");
  await page.getByLabel("Labels").fill("blog, go to market");
  await page.getByLabel("Waits for").fill("#4, 99");
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").getByRole("alert").getByText("99").waitFor();

  await page.getByLabel("Waits for").fill("#4 3");
  await page.keyboard.press("Enter");
  await expectIds(page, column("Blocked"), [4, 5]);
  expect(await list.get(5)).toMatchObject({
    subject: "Announce it",
    labels: ["blog", "go to market"],
    blockedBy: expect.arrayContaining(["3", "4"]),
    priority: 2,
  });
});

test("a task's detail shows attempts, takes a note, and releases the task", async (context) => {
  const { url, list, agent, host } = await servedPlan();
  const run = await host.run({ type: "local_bash", command: "echo no such table; exit 1" });
  await agent.linkRun(2, { run: run.id });
  const page = await openPage(context, `${url}#/board/2`);

  await page.getByRole("button", { name: "Add note" }).click();
  await page.getByRole("alert").getByText("blank").waitFor();
  await page.getByLabel("New note").fill("Use cursors");
  await page.keyboard.press("Control+Enter");
  await page.locator(".notes").getByText("Use cursors").waitFor();
  await page.getByRole("button", { name: "Release" }).click();
  await page.locator(".history").getByText("maya released it").waitFor();
  expect(await list.get(2)).toMatchObject({
    stage: "ready",
    notes: [{ text: "Use cursors", author: "maya" }],
  });

  await page.getByRole("link", { name: run.id }).click();
  await page.getByRole("log").getByText("no such table").waitFor();
});

test("a task on hold needs attention, and Retry makes it ready", async (context) => {
  const { url, list } = await servedPlan();
  await list.update(3, { hold: "Failed twice" });
  const page = await openPage(context, url);
  await page.getByRole("button", { name: "Needs attention" }).click();
  await expectIds(page, ".card", [3]);
  await page.getByText("On hold: Failed twice").click();
  await page.getByRole("button", { name: "Retry" }).click();
  await expect.poll(async () => (await list.get(3))?.stage).toBe("ready");
});

test("a run's output shows as it arrives", async (context) => {
  const { url, host } = await served();
  const cwd = path.dirname(host.dir);
  const command = "echo one; until [ -e go ]; do sleep 0.02; done; echo two; sleep 60";
  const { id } = await host.start({ type: "local_bash", command, cwd });
  const page = await openPage(context, `${url}#/runs/${id}`);
  await expect.poll(() => page.getByRole("log").textContent()).toBe("one\n");
  writeFileSync(path.join(cwd, "go"), "");
  await expect.poll(() => page.getByRole("log").textContent()).toBe("one\ntwo\n");
});

test("of long output the page keeps the newest lines, and says so", async (context) => {
  const { url, host } = await served();
  const { id } = await host.run({ type: "local_bash", command: "seq 5000" });
  const page = await openPage(context, `${url}#/runs/${id}`);
  await page.getByText("Only the newest output is shown").waitFor();
  const lines = (await page.getByRole("log").textContent())?.trimEnd().split("\n");
  expect([lines?.at(0), lines?.at(-1)]).toEqual(["3001", "5000"]);
});

test("markup in any field stays text in every view", async (context) => {
  const { url, list, host } = await served();
  const markup = "<u>marked</u>";
  const fields = { subject: markup, description: markup, owner: markup, hold: markup };
  await list.create({ ...fields, labels: [markup], metadata: { markup } });
  await list.update(1, { note: markup, result: markup });
  const run = await host.run({ type: "local_bash", command: `echo '${markup}'` });
  const page = await openPage(context, url);
  for (const [place, part] of [
    ["board/1", ".notes"],
    ["graph/1", ".node"],
    [`runs/${run.id}`, "pre"],
  ]) {
    await page.goto(`${url}#/${place}`);
    await page.locator(`${part}`).getByText(markup).first().waitFor();
    expect(await page.locator("u").count()).toBe(0);
  }
});

test("the keyboard reaches cards, details and views, and never loses its place", async (context) => {
  const { url, agent } = await servedPlan();
  const page = await openPage(context, url);
  await page.locator(column("Blocked")).focus();
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("ArrowRight");
  await expectIds(page, ".card:focus", [2]);
  await agent.complete(2);
  await expectIds(page, `${column("Done")}:focus`, [2]);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await page.locator(".panel:focus").getByText("Three tables", { exact: true }).waitFor();
  await page.keyboard.press("Escape");
  await expectIds(page, ".card:focus", [1]);

  await page.keyboard.press("2");
  await page.locator(".node[tabindex='0']").waitFor();
  await page.keyboard.press("/");
  await page.keyboard.type("n1");
  expect(await page.getByRole("searchbox").inputValue()).toBe("n1");
});

test("the graph puts blockers first, marks the longest chain, and can be dragged", async (context) => {
  const { url, list } = await servedPlan();
  const page = await openPage(context, `${url}#/graph`);
  await expectIds(page, ".on-chain", [2, 4]);
  const leftOf = async (id: number) =>
    (await page.locator(`[data-id="${id}"]`).boundingBox())?.x ?? NaN;
  expect(await leftOf(1)).toBeLessThan(await leftOf(2));
  expect(await leftOf(2)).toBeLessThan(await leftOf(4));

  await list.create({ subject: "Celebrate", blockedBy: [4] });
  await expectIds(page, ".on-chain", [2, 4, 5]);
  expect(await page.locator(".edges .chain path").count()).toBe(2);

  const node = page.locator('[data-id="3"]');
  const { x, y } = (await node.boundingBox()) ?? { x: NaN, y: NaN };
  await page.mouse.move(x + 10, y + 10);
  await page.mouse.down();
  await page.mouse.move(x + 60, y + 10);
  await page.mouse.up();
  expect(await leftOf(3)).toBeCloseTo(x + 50);
  expect(await page.locator(".panel").count()).toBe(0);
  await node.click();
  await page.getByText("Mention quotas").waitFor();
});

test("of 3,000 tasks only a part is drawn, and any of them can be reached", async (context) => {
  const { url, list } = await served();
  await list.plan(
    Array.from({ length: 3000 }, (_, at) => ({
      key: `k${at}`,
      subject: `Step ${at + 1}`,
      blockedBy: at ? [`k${at - 1}`] : [],
    })),
  );
  const page = await openPage(context, url);
  await page.getByRole("heading", { name: "Blocked 2,999" }).waitFor();
  const drawn = await page.locator(".card").count();
  expect(drawn).toBeLessThan(100);
  await page.locator(column("Blocked")).last().hover();
  await page.mouse.wheel(0, 500);
  await expect.poll(() => page.locator(".card").count()).toBeGreaterThan(drawn);

  await page.getByRole("link", { name: "Graph" }).click();
  await page.getByText("24 of 3,000 tasks").waitFor();
  await page.locator(".overview svg").click();
  await page.getByText(/around #1[45]\d\d/).waitFor();
  await page.getByRole("slider").press("End");
  await page.locator('.node[data-id="3000"]').waitFor();
  await page.getByRole("searchbox").fill("step 1234");
  await page.locator('.node[data-id="1235"]').waitFor();
  await page.getByRole("button", { name: "Draw more" }).click();
  await page.getByText("100 of 3,000 tasks").waitFor();
});

test.for([
  ["light", 1440],
  ["dark", 360],
] as const)(
  "in %s at %i pixels, each view fits and passes axe",
  async ([colorScheme, width], context) => {
    const { url, list, host } = await servedPlan();
    await list.update(4, { hold: "Not on a Friday", note: "Ask first" });
    const run = await host.start({ type: "local_bash", command: "echo started; sleep 60" });
    const page = await openPage(context, url, { colorScheme, viewport: { width, height: 800 } });
    await page.evaluate(axe.source);
    async function check(part: string) {
      await page.locator(part).filter({ visible: true }).first().waitFor();
      const { violations } = await page.evaluate<axe.AxeResults>("axe.run({ preload: false })");
      expect(
        violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
      ).toEqual([]);
      expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(width);
    }

    await check(".card");
    for (const [place, part] of [
      ["graph", ".node"],
      ["board/4", ".history"],
      [`runs/${run.id}`, ".facts code"],
    ]) {
      await page.goto(`${url}#/${place}`);
      await check(`${part}`);
    }
    await page.keyboard.press("n");
    await check("dialog");
  },
);
