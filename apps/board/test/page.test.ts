import { chromiumPages } from "@tasks/test-support/chromium";
import type { Route } from "playwright-core";
import { expect, test } from "vitest";
import { cardsIn, expectAccessible, expectIds, phone } from "./page-queries.js";
import { serveBoard, servePlan } from "./serve-board.js";

const openPage = chromiumPages();

test("tasks appear in four columns, and move as the list changes", async (context) => {
  const { url, list, agent } = await servePlan();
  const page = await openPage(context, url);
  await expectIds(page, ".card", [4, 3, 2, 1]);
  await page.locator(cardsIn("Blocked")).getByText("Blocked by #2").waitFor();
  await page.locator(cardsIn("In progress")).getByText("Writing routes").waitFor();

  await agent.complete(2);
  await expectIds(page, cardsIn("Ready"), [3, 4]);
  await expectIds(page, cardsIn("Done"), [2, 1]);
  await list.archive();
  await expectIds(page, ".card", [3, 4]);
});

test("search reaches descriptions, results and new notes, and filters narrow it", async (context) => {
  const { url, list } = await servePlan();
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

test("the filters are in the address, so a reload or a copy shows the same view", async (context) => {
  const { url } = await servePlan();
  const page = await openPage(context, url);
  await page.getByRole("searchbox").fill("the & schema");
  await page.getByText("No task matches").waitFor();
  await page.reload();
  expect(await page.getByRole("searchbox").inputValue()).toBe("the & schema");

  await page.getByRole("searchbox").fill("write ");
  await page.getByRole("combobox", { name: "Label" }).selectOption("docs");
  await page.getByText("Write the guide").click();
  const copy = await openPage(context, page.url());
  await expectIds(copy, ".card", [3]);
  await copy.getByText("Mention quotas").waitFor();
  await copy.getByRole("link", { name: "Graph" }).click();
  await copy.getByText("1 of 4 tasks").waitFor();
  await copy.goBack();
  await expectIds(copy, ".card", [3]);
});

test("a number is searched as text, as the CLI does, and its task is offered", async (context) => {
  const { url, list } = await servePlan();
  await list.note(1, "It took 4 tries");
  const page = await openPage(context, `${url}#/board?search=4`);
  await expectIds(page, ".card", [1]);
  expect((await list.list({ search: "4" })).total).toBe(1);
  await page.getByRole("link", { name: "Open #4" }).click();
  await page.getByRole("heading", { name: "Ship it" }).waitFor();
});

test("on a phone, a search shows a match from another column", async (context) => {
  const { url } = await servePlan();
  const page = await openPage(context, url, phone);
  await page.getByRole("button", { name: "Ready" }).click();
  await expectIds(page, ".card", [3]);
  await page.getByRole("searchbox").fill("ship");
  await expectIds(page, ".card", [4]);
});

test("on a phone, the column stays while an agent claims a task", async (context) => {
  const { url, list, agent } = await servePlan();
  await agent.release(2);
  const page = await openPage(context, url, phone);
  await expectIds(page, ".card", [3, 2]);
  await agent.claim(2);
  await list.update(4, { hold: "Not on a Friday" });
  await page.getByRole("button", { name: "Needs you 1" }).waitFor();
  await expectIds(page, ".card", [3]);
});

test("a page that is loaded with a search shows no card until the result", async (context) => {
  const { url } = await servePlan();
  const page = await openPage(context, `${url}#/board?search=ship`);
  await expectIds(page, ".card", [4]);
  const held = new Promise<Route>((resolve) => page.route(/api\/search/, resolve));
  await page.reload();
  const route = await held;
  await page.locator(".column").getByText("Searching…").first().waitFor();
  expect(await page.locator(".card").count()).toBe(0);
  await route.continue();
  await expectIds(page, ".card", [4]);
});

test("Enter opens the task whose id was typed, and an archived one is found", async (context) => {
  const { url, list } = await servePlan();
  await list.archive();
  const page = await openPage(context, url);
  await page.getByText("Ship it").waitFor();
  await page.keyboard.press("/");
  await page.keyboard.type("#4\n");
  await page.getByRole("heading", { name: "Ship it" }).waitFor();
  await page.getByRole("searchbox").fill("#1");
  await page
    .locator(".empty", { hasText: "#1 is archived" })
    .getByText("Design the schema")
    .click();
  await page.getByText("Three tables", { exact: true }).waitFor();
});

test("at 1280 pixels all five columns fit beside a detail, with every label", async (context) => {
  const { url, list } = await servePlan();
  await list.update(3, { hold: "Ask legal", addLabels: ["two", "three", "four", "five"] });
  const page = await openPage(context, `${url}#/board/3`, {
    viewport: { width: 1280, height: 800 },
  });
  await page.locator(cardsIn("Needs you")).getByText("five").waitFor();
  const done = await page.getByRole("region", { name: "Done" }).boundingBox();
  const panel = await page.locator(".panel").boundingBox();
  expect((done?.x ?? NaN) + (done?.width ?? NaN)).toBeLessThan(panel?.x ?? NaN);
});

test("the theme is remembered", async (context) => {
  const page = await openPage(context, (await serveBoard()).url);
  await page.getByRole("button", { name: "Switch light and dark" }).click();
  const other = await page.context().newPage();
  await other.goto(page.url());
  expect(await other.evaluate("getComputedStyle(document.body).colorScheme")).toBe("dark");
});

test("the board opens on what needs a person, questions first", async (context) => {
  const { url, list, agent } = await servePlan();
  await list.update(3, { hold: "Ask legal" });
  await list.update(4, { hold: "Not on a Friday" });
  await agent.ask(2, "REST or GraphQL?");
  const page = await openPage(context, url, phone);
  await expectIds(page, ".card", [2, 3, 4]);
  await expectIds(page, cardsIn("Needs you"), [2, 3, 4]);
});

test("a task's detail names an archived blocker", async (context) => {
  const { url, list } = await servePlan();
  await list.archive();
  const page = await openPage(context, `${url}#/board/2`);
  await page.getByRole("link", { name: "#1 Design the schema Archived" }).waitFor();
});

test("markup in any field stays text in every view", async (context) => {
  const { url, list, host } = await serveBoard();
  const markup = "<u>marked</u>";
  const fields = { subject: markup, description: markup, owner: markup, hold: markup };
  await list.create({ ...fields, labels: [markup], metadata: { markup } });
  await list.update(1, { note: markup, result: markup, hold: "" });
  await list.ask(1, markup);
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
  const { url, agent } = await servePlan();
  const page = await openPage(context, url);
  await page.locator(cardsIn("Blocked")).focus();
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("ArrowRight");
  await expectIds(page, ".card:focus", [2]);
  await agent.complete(2);
  await expectIds(page, `${cardsIn("Done")}:focus`, [2]);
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
  await page.keyboard.press("Escape");
  await page.keyboard.press("3");
  await page.getByText("No runs yet").waitFor();
});

test.for([
  ["light", 1440],
  ["dark", 360],
] as const)(
  "in %s at %i pixels, each view fits and passes axe",
  async ([colorScheme, width], context) => {
    const { url, list, host } = await servePlan();
    await list.update(4, { hold: "Not on a Friday", note: "Ask first" });
    await list.ask(3, "How long should it be?");
    const run = await host.start({ type: "local_bash", command: "echo started; sleep 60" });
    const page = await openPage(context, url, { colorScheme, viewport: { width, height: 800 } });
    async function check(part: string) {
      await page.locator(part).filter({ visible: true }).first().waitFor();
      await expectAccessible(page);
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
