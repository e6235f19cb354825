import { linkSiblings } from "../../ordering.js";
import type { Item } from "../document.js";
import type { LayoutRule } from "./layout.js";

const planName = "a GSD plan";
const openingTag = /^<task(?:\s[^>]*)?>/i;
const checkpointType = /\stype=["']checkpoint:?([\w-]*)/i;

/**
 * A GSD plan: `<task>` elements, each with a `<name>`. They hold unescaped code, so no XML parser
 * accepts them, and a task's inner elements are kept as its description.
 */
export const detectGsd: LayoutRule = ({ root, sections, lines }) => {
  const starts = [root, ...sections].flatMap((section) =>
    section.prose.filter(({ text }) => openingTag.test(text)).map((tag) => ({ ...tag, section })),
  );
  const items: Item[] = [];
  for (const [at, { line, text: tag, section }] of starts.entries()) {
    const rest = lines.slice(line - 1, (starts[at + 1]?.line ?? lines.length + 1) - 1).join("\n");
    const [content = ""] = rest
      .trimStart()
      .replace(openingTag, "")
      .split(/<\/task>/i, 1);
    const [nameElement = "", name] = /<name>([^\n]{1,2000}?)<\/name>/i.exec(content) ?? [];
    const checkpoint = checkpointType.exec(tag)?.[1];
    if (name === undefined && checkpoint === undefined) {
      // Other files use a bare `<task>` around a prompt.
      if (/\stype=/i.test(tag))
        return { name: planName, items, problem: `the task at line ${line} has no <name>` };
      continue;
    }
    items.push({
      line,
      section,
      text: name ?? `Checkpoint: ${checkpoint}`,
      body: content.replace(nameElement, "").split("\n"),
      hold: checkpoint === undefined ? undefined : "A checkpoint for a person",
    });
  }
  return items.length > 0 ? { name: planName, items, link: linkSiblings } : undefined;
};
