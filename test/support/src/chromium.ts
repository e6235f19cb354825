import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { afterAll, expect, onTestFinished, type TestContext } from "vitest";
import { findProgram, skipIfMissing } from "./requirements.js";

const offline = ["quic", "background-networking", "component-update", "sync", "gpu"];

/**
 * One headless Chromium for a test file. The function that it gives opens a page, or skips the
 * test where there is no Chromium. A page that throws, or asks another origin, fails its test.
 */
export function chromiumPages(): (
  context: TestContext,
  url: string,
  options?: BrowserContextOptions,
) => Promise<Page> {
  const executablePath = findProgram("chromium") ?? findProgram("chromium-browser");
  let browser: Promise<Browser> | undefined;
  afterAll(async () => (await browser)?.close());

  return async (context, url, options) => {
    skipIfMissing(context, executablePath ? undefined : "Chromium is not on PATH");
    browser ??= chromium.launch({
      executablePath,
      args: offline.map((name) => `--disable-${name}`),
    });
    const page = await (await browser).newPage({
      viewport: { width: 1440, height: 900 },
      reducedMotion: "reduce",
      ...options,
    });
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => {
      if (message.text().includes("Content Security Policy")) faults.push(message.text());
    });
    page.on("request", (request) => {
      if (new URL(request.url()).origin !== new URL(url).origin) faults.push(request.url());
    });
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}
