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
  const { url, board, list, runtime } = await servePlan();
  const page = await openPage(context, `${url}#/board?label=docs`);
  await expectIds(page, ".card", [3]);
  await board.close();
  await page.getByText("Offline").waitFor();
  await page.getByRole("link", { name: "Graph" }).click();

  const restarted = await startBoard({ list, runtime, port: Number(new URL(url).port) });
  onTestFinished(restarted.close);
  expect(restarted.url).toBe(url);
  await expectIds(page, ".node:not(.unmatched)", [3]);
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
    response.end("x".repeat(32));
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
