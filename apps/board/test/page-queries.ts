import axe from "axe-core";
import type { Page } from "playwright-core";
import { expect } from "vitest";

export const phone = { viewport: { width: 375, height: 740 }, hasTouch: true };

/** Waits until the visible elements that match are those of the given tasks, in order. */
export function expectIds(page: Page, selector: string, ids: number[]) {
  const visible = page.locator(selector).filter({ visible: true });
  return expect
    .poll(() => visible.evaluateAll((items) => items.map((item) => item.dataset.id)))
    .toEqual(ids.map(String));
}

export const cardsIn = (column: string) => `[aria-label="${column}"] .card`;

/** Checks that the page passes axe, and needs no sideways scrolling. */
export async function expectAccessible(page: Page) {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>("axe.run({ preload: false })");
  const problems = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  expect(problems).toEqual([]);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(
    page.viewportSize()?.width,
  );
}
