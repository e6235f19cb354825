import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import path from "node:path";
import { findProgram, skipIfMissing } from "@tasks/test-support/requirements";
import puppeteer from "puppeteer-core";
import { expect, onTestFinished, type TestContext, test } from "vitest";
import { cardsIn } from "./page-queries.js";
import { serveRepository } from "./serve-board.js";

/** The system's Firefox, which Puppeteer can drive and Playwright cannot. It reaches only loopback. */
async function openFirefox(context: TestContext) {
  const executablePath = findProgram("firefox-esr");
  skipIfMissing(context, executablePath ? undefined : "firefox-esr is not on PATH");
  // Firefox calls its own services whatever its settings say, so it gets a proxy that hangs up.
  const proxy = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  onTestFinished(() => void proxy.close());
  const { port } = proxy.address() as AddressInfo;
  const browser = await puppeteer.launch({
    browser: "firefox",
    defaultViewport: { width: 1280, height: 800 },
    executablePath,
    env: { PATH: `${process.env.PATH}`, HOME: `${process.env.HOME}` },
    extraPrefsFirefox: {
      "network.proxy.type": 1,
      "network.proxy.http": "127.0.0.1",
      "network.proxy.http_port": port,
      "network.proxy.ssl": "127.0.0.1",
      "network.proxy.ssl_port": port,
      "network.proxy.allow_bypass": false,
      "network.proxy.failover_direct": false,
      "network.dns.disabled": true,
      "network.trr.mode": 5,
      "network.captive-portal-service.enabled": false,
      "network.connectivity-service.enabled": false,
    },
  });
  onTestFinished(() => browser.close());
  return browser.newPage();
}

test("in Firefox: add, answer, reject, approve, see the graph and reconnect", async (context) => {
  const page = await openFirefox(context);
  const errors: string[] = [];
  page.on("pageerror", ({ message }) => errors.push(message));
  const { url, list, git, board, restart, startWorker } = await serveRepository({ "tax.js": "" });
  await list.ask(1, "Which rate?");
  await page.goto(url);
  const find = (selector: string, text: string) => page.locator(`${selector}::-p-text("${text}")`);

  await find("button", "New task").click();
  await page.locator("dialog input[required]").fill("Announce it");
  await page.locator('dialog [placeholder="Task ids"]').fill("#1");
  await page.keyboard.press("Enter");
  await find(`${cardsIn("Blocked")} `, "Announce it").wait();
  await page.waitForSelector("dialog", { hidden: true });
  await page.locator('[aria-label="Your answer to #1"]').fill("Twenty per cent");
  await find("button", "Answer").click();
  await find(`${cardsIn("Ready")} `, "Add the tax").wait();

  void startWorker({
    executor: (_, { cwd, prompt }) =>
      writeFileSync(path.join(cwd, "tax.js"), prompt.includes("a fraction") ? "0.2\n" : "20\n"),
    review: true,
    waitForPerson: true,
  });
  await find("a", "Review changes").click();
  await page.locator('[aria-label="Comment on line 1"]').click();
  await page.locator(".diff textarea").fill("Use a fraction");
  await find("button", "Reject").click();
  await find("", "Rejected #1").wait();
  await expect.poll(async () => (await list.get(1))?.attention).toBe("review");
  await find("a", "Review changes").click();
  await find(".diff ", "0.2").wait();
  await find("button", "Approve").click();
  await find(`${cardsIn("Done")} `, "1 file").wait();
  expect(git("show", "tasks/demo:tax.js")).toBe("0.2\n");

  await board.close();
  await find("", "Offline").wait();
  await restart();
  await find("nav a", "Graph").click();
  await find(".node ", "Announce it").wait();
  expect(errors).toEqual([]);
});
