import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { afterAll, expect, onTestFinished, type TestContext } from "vitest";
import { findProgram, skipIfMissing } from "./requirements.js";

const disabledFeatures = ["quic", "background-networking", "component-update", "sync", "gpu"];

/**
 * One headless Chromium for a test file. The returned function opens a page, or skips the test if
 * there is no Chromium. A page that throws, or requests another origin, fails its test.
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
      args: disabledFeatures.map((name) => `--disable-${name}`),
    });
    const profile = await (await browser).newContext({
      viewport: { width: 1440, height: 900 },
      reducedMotion: "reduce",
      ...options,
    });
    const page = await profile.newPage();
    const errors: string[] = [];
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (message) => {
      if (message.text().includes("Content Security Policy")) errors.push(message.text());
    });
    page.on("request", (request) => {
      if (new URL(request.url()).origin !== new URL(url).origin) errors.push(request.url());
    });
    onTestFinished(async () => {
      await profile.close();
      expect(errors).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}
