import { once } from "node:events";
import { createServer } from "node:http";
import { startBoard } from "@tasks/board";
import { chromiumPages } from "@tasks/test-support/chromium";
import { expect, onTestFinished, test } from "vitest";
import { cardsIn, expectIds } from "./page-queries.js";
import { addProxy, serveBoard, servePlan } from "./serve-board.js";

const openPage = chromiumPages();

test("a page that is cut off stops looking live, and catches up later", async (context) => {
  const { url, list, host } = await servePlan();
  const run = await host.start({ type: "local_bash", command: "sleep 60" });
  const { proxy, proxyUrl } = await addProxy(url);
  const page = await openPage(context, `${proxyUrl}#/runs/${run.id}`, {
    reducedMotion: "no-preference",
  });
  const countAnimations = () => page.evaluate("document.getAnimations().length");
  await expect.poll(countAnimations).toBeGreaterThan(0);

  // Nothing is closed, as when the board is suspended or a tunnel dies.
  proxy.cut();
  await page.getByRole("alert").getByText("is lost").waitFor();
  expect(await countAnimations()).toBe(0);
  const shownSeconds = Number.parseInt(await page.locator(".panel .elapsed").innerText(), 10);
  expect(shownSeconds).toBeLessThan((Date.now() - run.startTime) / 1000 - 3);

  await list.delete(3);
  await list.create({ subject: "Added meanwhile" });
  proxy.mend();
  await page.keyboard.press("1");
  await expectIds(page, cardsIn("Ready"), [5]);
  await expect.poll(() => page.getByRole("alert").count()).toBe(0);
});

test("a page reconnects to a restarted board, and a graph opened meanwhile appears", async (context) => {
  const { url, board, restart } = await servePlan();
  const page = await openPage(context, `${url}#/board?label=docs`);
  await expectIds(page, ".card", [3]);
  await board.close();
  await page.getByText("Offline").waitFor();
  await page.getByRole("link", { name: "Graph" }).click();

  const restarted = await restart();
  await expectIds(page, ".node:not(.unmatched)", [3]);
  expect(page.url()).toContain(`${restarted.url}#/graph?label=docs`);
});

test("an address works for one start, so reloading it on another program leaks nothing that lasts", async (context) => {
  const { url, board, restart } = await servePlan();
  const page = await openPage(context, `${url}#/board/3`);
  await page.getByLabel("New note").fill("Unsent");
  const key = await page.locator("html").getAttribute("data-key");
  await board.close();
  const requests: string[] = [];
  const other = createServer((request, response) => {
    requests.push(JSON.stringify([request.url, request.headers]));
    response.writeHead(200, { "Content-Type": "text/html" }).end("Another program");
  }).listen(Number(new URL(url).port), "127.0.0.1");
  await once(other, "listening");
  await page.reload();
  const storage = await page.evaluate(
    "JSON.stringify([sessionStorage, localStorage, history.state])",
  );
  expect(`${requests} ${storage}`).not.toContain(key);
  const closed = once(other.close(), "close");
  other.closeAllConnections();
  await closed;

  const restarted = await restart();
  expect(new URL(restarted.url).origin).toBe(new URL(url).origin);
  expect((await fetch(url)).status).toBe(401);
  await page.goto(`${restarted.url}#/board/3`);
  expect(await page.getByLabel("New note").inputValue()).toBe("Unsent");
});

test("while the board is stopped a search has no result, and an error lasts only until it is back", async (context) => {
  const { url, board, host, restart } = await servePlan();
  const { id } = await host.start({ type: "local_bash", command: "sleep 60" });
  const page = await openPage(context, `${url}#/board?search=guide`);
  await expectIds(page, ".card", [3]);
  await board.close();
  await page.getByText("Offline").waitFor();
  await page.getByRole("searchbox").fill("ship");
  await page.getByRole("status").getByText("Searching…").waitFor();
  await expectIds(page, ".card", []);

  await page.getByRole("link", { name: "Runs" }).click();
  await page.getByRole("link", { name: id }).click();
  await page.getByRole("button", { name: "Stop" }).click();
  await page.getByRole("alert").getByText("did not respond").waitFor();
  await restart();
  await expect.poll(() => page.getByRole("alert").count()).toBe(0);
  await page.getByRole("link", { name: "Board" }).click();
  await expectIds(page, ".card", [4]);
});

test("a task whose response was lost across a restart is reported as unknown", async (context) => {
  const { url, board, restart } = await servePlan();
  const page = await openPage(context, url);
  await page.route(/api\/tasks\?/, async (route) => {
    await route.fetch();
    await board.close();
    await route.abort();
  });
  await page.getByRole("button", { name: "New task" }).click();
  await page.getByLabel("Subject").fill("Announce it");
  await page.keyboard.press("Enter");
  await page.getByText("Waiting for the board").waitFor();
  expect(await page.getByLabel("Subject").isEditable()).toBe(false);
  await restart();
  await page.getByText("It is unknown whether this was saved").waitFor();
});

test("a page is refused by another list's board on the same port", async (context) => {
  const { url, board, list, runtime } = await servePlan();
  const page = await openPage(context, url);
  await page.getByText("Ship it").waitFor();
  await board.close();
  const other = (await serveBoard({ dir: list.settings.dir, list: "other" })).list;
  const port = Number(new URL(url).port);
  onTestFinished((await startBoard({ list: other, runtime, port })).close);
  await page.getByRole("alert").getByText("This address is out of date").waitFor();
});

test("a page does not send its token to another program that takes the port", async (context) => {
  const { url, board } = await servePlan();
  const page = await openPage(context, url);
  await page.getByText("Ship it").waitFor();
  await board.close();
  await page.getByText("Offline").waitFor();
  const requests = [];
  const impostor = createServer((request, response) => {
    requests.push(JSON.stringify([request.url, request.headers]));
    response.end(JSON.stringify({ startId: "1", signature: "2" }));
  }).listen(Number(new URL(url).port), "127.0.0.1");
  onTestFinished(() => void impostor.close().closeAllConnections());
  await page.getByRole("alert").getByText("This address is out of date").waitFor();
  expect(requests).not.toEqual([]);
  expect(requests.join()).not.toContain(new URL(url).searchParams.get("token"));
});

test("a note that is sent again after a lost response is saved once", async (context) => {
  const { url, list } = await servePlan();
  const page = await openPage(context, `${url}#/board/3`);
  await page.route(
    /notes/,
    async (route) => {
      await route.fetch();
      await route.abort();
    },
    { times: 1 },
  );
  await page.getByLabel("New note").fill("Use cursors");
  await page.keyboard.press("Control+Enter");
  await page.getByRole("alert").getByText("did not respond").waitFor();

  await page.reload();
  expect(await page.getByLabel("New note").inputValue()).toBe("Use cursors");
  await page.getByRole("button", { name: "Add note" }).click();
  await page.getByText("Added a note to #3").waitFor();
  expect((await list.get(3))?.notes).toHaveLength(1);

  await page.getByLabel("New note").fill("Use cursors");
  await page.keyboard.press("Control+Enter");
  await expect.poll(async () => (await list.get(3))?.notes).toHaveLength(2);
});

test("Stop works while three windows each follow a run", async (context) => {
  const { url, host } = await serveBoard();
  const { id } = await host.start({ type: "local_bash", command: "echo started; sleep 60" });
  const first = await openPage(context, `${url}#/runs/${id}`);
  for (const page of [first, await first.context().newPage(), await first.context().newPage()]) {
    await page.goto(first.url());
    await page.getByRole("log").getByText("started").waitFor();
  }
  await first.getByRole("button", { name: "Stop" }).click();
  await first.getByText(`Stopped ${id}`).waitFor();
  expect((await host.get(id))?.status).toBe("killed");
});
