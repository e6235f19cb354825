import { parseStatus } from "../status-and-priority.js";
import { type Item, listPath } from "./document.js";
import { classifyHeading, normalizeHeading } from "./headings.js";
import type { Layout } from "./layouts/layout.js";

const statusByMark: Record<string, string> = {
  ">": "in_progress",
  "/": "in_progress",
  ...Object.fromEntries([..."xX✓✔✅☑"].map((mark) => [mark, "completed"])),
};

const doneSymbol = /[✅✓✔☑]|\[x\]/iu;

/** Returns an item's status word, from its checkbox, its own text or the headings above it. */
export function findStatus(item: Item, layout?: Layout): string | undefined {
  const { mark, status, text, section } = item;
  if (mark) return layout?.marks?.[mark] ?? statusByMark[mark] ?? `[${mark}]`;
  if (status !== undefined) return parseStatusText(status);
  const path = listPath(section);
  // Without checkboxes, people tick an item or its whole phase with a symbol.
  const phases = path.filter(({ kind }) => kind === "phase").map(({ title }) => title);
  if (mark === undefined && [text, ...phases].some((each) => doneSymbol.test(each)))
    return "completed";
  return path.findLast((ancestor) => ancestor.status)?.status;
}

/** Reads free text such as `✅ Done (May 3)`. Text that is not understood is returned as it is. */
function parseStatusText(text: string): string | undefined {
  const words = normalizeHeading(text.slice(0, 200))
    .replace(/[[\]☐]|^[-–—]$|\s[-–—]\s.*|[,.].*/g, "")
    .trim();
  const status = classifyHeading(words).status ?? (parseStatus(words) && words);
  if (status) return status;
  if (doneSymbol.test(text)) return "completed";
  return words === "" ? undefined : text;
}
