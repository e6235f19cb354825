import { chromiumPages } from "@tasks/test-support/chromium";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { nodeSize } from "../src/page/graph/drawing.js";
import { cardsIn, expectIds, phone } from "./page-queries.js";
import { serveBoard, servePlan } from "./serve-board.js";

const openPage = chromiumPages();

test("the graph puts blockers first, marks the longest chain, and can be dragged", async (context) => {
  const { url, list } = await servePlan();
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

test("a subtask has an edge from its parent's blocker, and says why it is blocked", async (context) => {
  const { url, list } = await serveBoard();
  await list.create({ subject: "A" });
  await list.create({ subject: "B", blockedBy: [1] });
  await list.create({ subject: "C", parent: 2 });
  const page = await openPage(context, `${url}#/graph`);
  await expect.poll(() => page.locator(".edges .chain path").count()).toBe(2);
  expect(await page.locator(".edges .chain .inherited").count()).toBe(1);
  await page.locator('.node[data-id="3"]').click();
  await page.locator(".panel").getByText("Blocked by #1 through parent #2").waitFor();
});

test("of 3,000 tasks only a part is drawn, and any of them can be reached", async (context) => {
  const { url, list } = await serveBoard();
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
  await page.locator(cardsIn("Blocked")).last().hover();
  await page.mouse.wheel(0, 500);
  await expect.poll(() => page.locator(".card").count()).toBeGreaterThan(drawn);

  await page.getByRole("link", { name: "Graph" }).click();
  await page.getByText("24 of 3,000 tasks").waitFor();
  await page.locator(".minimap svg").click();
  await page.getByText(/around #1[45]\d\d/).waitFor();
  await page.getByRole("slider").press("End");
  await page.locator('.node[data-id="3000"]').waitFor();
  await page.getByRole("searchbox").fill("step 1234");
  await page.locator('.node[data-id="1235"]').waitFor();
  await page.getByRole("button", { name: "Draw more" }).click();
  await page.getByText("100 of 3,000 tasks").waitFor();
});

test("a task found among 2,000 is shown with its neighbours, and stays put", async (context) => {
  const { url, list } = await serveBoard();
  const blockers: Record<number, number[]> = { 1500: [3, 700, 1499], 1800: [1500], 1999: [1500] };
  await list.plan(
    Array.from({ length: 2000 }, (_, index) => ({
      key: `k${index + 1}`,
      subject: index === 6 ? "Handle 1500 users" : "Work",
      blockedBy: (blockers[index + 1] ?? (index % 50 ? [index] : [])).map((id) => `k${id}`),
    })),
  );
  const page = await openPage(context, `${url}#/graph`);
  await page.getByRole("searchbox").fill("1500");
  await page.getByText("around #1500").waitFor();
  await page.locator('.graph[aria-busy="false"] .focused').waitFor();

  const readBoxes = () =>
    Promise.all([1500, 3, 700, 1499, 1800, 1999].map((id) => getClearBox(page, id)));
  await expect.poll(readBoxes).not.toContain(undefined);
  const before = await readBoxes();

  await list.update(5, { note: "Also about 1500" });
  await list.complete(1);
  await list.delete(51);
  await page.getByText("2 of 1,999 tasks").waitFor();
  await page.locator('.graph[aria-busy="false"]').waitFor();
  expect(await readBoxes()).toEqual(before);

  await list.create({ subject: "A new blocker", blocks: [1500] });
  await page.locator('.node[data-id="2001"]').waitFor();
  const after = await getClearBox(page, 1500);
  expect([after?.x, after?.y]).toEqual([before[0]?.x, before[0]?.y]);
});

const createKeys = (count: number) => Array.from({ length: count }, (_, at) => `k${at + 1}`);

test("of 20 blockers the open one is drawn, and is readable at first sight", async (context) => {
  const { url, list } = await serveBoard();
  await list.import(
    createKeys(120).map((key, at) => ({
      key,
      subject: key,
      status: at < 19 ? "completed" : "pending",
      blockedBy: key === "k21" ? createKeys(20) : [],
    })),
  );
  for (const screen of [{ viewport: { width: 1280, height: 720 } }, phone]) {
    const page = await openPage(context, `${url}#/graph?focus=21`, screen);
    await expect
      .poll(() => Promise.all([20, 21].map((id) => getClearBox(page, id))))
      .not.toContain(undefined);
    const box = await page.locator(".node.focused").boundingBox();
    expect((box?.width ?? 0) / nodeSize.width).toBeGreaterThan(0.64);
  }
});

test("past 240 arrows, the longest chain and the open blockers are drawn", async (context) => {
  const { url, list } = await serveBoard();
  // Tasks 1 to 12 are a chain. Each also waits for #13, and came after 21 newer, finished tasks.
  const keys = createKeys(34);
  await list.import(
    keys.map((key, at) => ({
      key,
      subject: key,
      status: at > 12 ? "completed" : "pending",
      blockedBy: at < 12 ? [...keys.slice(12), ...(at > 0 ? [keys[at - 1]] : [])] : [],
    })),
  );
  const page = await openPage(context, `${url}#/graph`);
  const count = (style: string) => page.locator(`.edges .${style} path`).count();
  await expect
    .poll(() => Promise.all(["chain", "open", "resolved"].map(count)))
    .toEqual([12, 11, 217]);
});

test("Enter and the buttons step through a search's matches", async (context) => {
  const { url } = await servePlan();
  const page = await openPage(context, `${url}#/graph`);
  await page.getByRole("searchbox").fill("the");
  await page.getByText("3 of 4 tasks").waitFor();
  await expectIds(page, ".node.focused", [1]);
  await page.keyboard.press("Enter");
  await expectIds(page, ".node.focused", [2]);
  await page.getByRole("button", { name: "Next match" }).click();
  await expectIds(page, ".node.focused", [3]);
  await page.getByRole("searchbox").press("Shift+Enter");
  await expectIds(page, ".node.focused", [2]);
});

/** Where a node is, if it is wholly inside the viewport and not dimmed. */
async function getClearBox(page: Page, id: number) {
  const node = page.locator(`.node[data-id="${id}"]:not(.unmatched)`);
  const viewport = await page.locator(".viewport").boundingBox();
  const box = (await node.count()) > 0 && (await node.boundingBox());
  if (!box || !viewport) return undefined;
  const [x, y] = [box.x - viewport.x, box.y - viewport.y];
  const isInside =
    x >= 0 && y >= 0 && x + box.width <= viewport.width && y + box.height <= viewport.height;
  return isInside ? { x: Math.round(x), y: Math.round(y) } : undefined;
}
