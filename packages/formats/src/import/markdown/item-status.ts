import { parseStatus } from "../status-and-priority.js";
import { type Item, listPath } from "./document.js";
import { classifyHeading, normalizeHeading } from "./headings.js";
import type { Layout } from "./layouts/layout.js";

const statusByMark: Record<string, string> = {
  ">": "in_progress",
  "/": "in_progress",
  ...Object.fromEntries([..."xX✓✔✅☑"].map((mark) => [mark, "completed"])),
};

const tick = String.raw`(?:[✅✓✔☑]\uFE0F?|\[x\])`;
const doneWord = "[*_]{0,2}(?:done|completed?|已?完成)[*_]{0,2}";
const date = String.raw`(?:[^()[\]]{1,20}\d{4}[-\d]{0,6})`;
const bracketedDone = String.raw`[([（](?:${tick} ?)?${doneWord}(?: ?${tick})?${date}?[)\]）]`;
const leadingMark = new RegExp(
  String.raw`^((?:\p{L}+ \d[\d.]*:? )?)(?:${tick}|${bracketedDone})`,
  "iu",
);
const trailingMark = new RegExp(
  String.raw`(?:${tick}(?: ?${doneWord})?|${bracketedDone})(?: \([^()]{1,80}\))?(?=[*_]{0,2}$)`,
  "iu",
);

/** Removes a tick or `(done)` from either end of a title, or from after its number. */
export function removeDoneMark(title: string): string {
  return title.trim().replace(leadingMark, "$1").replace(trailingMark, "").trim();
}

export function hasDoneMark(title: string): boolean {
  return removeDoneMark(title) !== title.trim();
}

/** Returns an item's status word, from its checkbox, its own text or the headings above it. */
export function findStatus(item: Item, layout?: Layout): string | undefined {
  const { mark, status, text, section } = item;
  if (mark) return layout?.marks?.[mark] ?? statusByMark[mark] ?? `[${mark}]`;
  if (status !== undefined) return parseStatusField(status);
  const path = listPath(section);
  // Without checkboxes, people tick an item or its whole phase with a symbol.
  const phases = path.filter(({ kind }) => kind === "phase").map(({ title }) => title);
  if (mark === undefined && [text, ...phases].some(hasDoneMark)) return "completed";
  return path.findLast((ancestor) => ancestor.status)?.status;
}

/** Reads a value such as `✅ Done (May 3)`. One that is not understood is returned as it is. */
function parseStatusField(text: string): string | undefined {
  const words = normalizeHeading(text.slice(0, 200))
    .replace(/[[\]☐]|^[-–—]$|\s[-–—]\s.*|\.$/g, "")
    .trim();
  const status = classifyHeading(words).status ?? (parseStatus(words) && words);
  if (status) return status;
  if (leadingMark.test(text)) return "completed";
  return words === "" ? undefined : text;
}
