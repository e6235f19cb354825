import { linkSiblings } from "../../ordering.js";
import type { Item } from "../document.js";
import type { LayoutRule } from "./layout.js";

const planName = "a GSD plan";
const firstTag = /^<tasks?(?:[\s>]|$)/i;
/** A code block or a comment, which hides its tags, or else an opening tag in the second group. */
const token =
  /^[ \t]*(?:(`{3,}(?=[^`\n]*$)|~{3,})[\s\S]*?\n[ \t]*\1[`~]*[ \t]*$|<!--[\s\S]*?-->)|(?:^|(?<=[\w"'-]>))[ \t]*(<task(?:\s[^<>]*)?>)/gim;
const checkpointType = /\stype=["']checkpoint:?([\w-]*)/i;
const statusAttribute = /\sstatus=["']([^"']+)/i;

/**
 * A GSD plan: `<task>` elements, each with a `<name>`. They hold unescaped code, so no XML parser
 * accepts them, and a task's inner elements are kept as its description.
 */
export const detectGsd: LayoutRule = ({ root, sections, lines }) => {
  const all = [root, ...sections];
  if (!all.some(({ prose }) => prose.some(({ text }) => firstTag.test(text)))) return undefined;
  // The tags are found in the text, since Markdown takes an indented one for part of a list above it.
  const text = lines.join("\n");
  const tokens = [...text.matchAll(token)];
  const starts = tokens.filter((match) => match[2] !== undefined);
  const items: Item[] = [];
  // A stray fence pairs with one in a later task, and would hide every task between the two.
  const stray = tokens.find(([block, fence]) => fence && /<(\/?)task[\s>]/i.exec(block)?.[1]);
  if (stray && starts.length > 0) {
    const line = text.slice(0, stray.index).split("\n").length;
    const problem = `the code fence at line ${line} is not closed within its task`;
    return { name: planName, items, problem };
  }
  let [line, counted, sectionAt] = [1, 0, 0];
  for (const [at, { 0: whole, 2: tag = "", index }] of starts.entries()) {
    line += text.slice(counted, index).split("\n").length - 1;
    counted = index;
    while ((all[sectionAt + 1]?.line ?? Infinity) < line) sectionAt++;
    const rest = text.slice(index + whole.length, starts[at + 1]?.index);
    const [content = ""] = rest.split(/<\/task>/i, 1);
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
      section: all[sectionAt] ?? root,
      status: statusAttribute.exec(tag)?.[1],
      text: name ?? `Checkpoint: ${checkpoint}`,
      body: content.replace(nameElement, "").split("\n"),
      hold: checkpoint === undefined ? undefined : "A checkpoint for a person",
    });
  }
  return items.length > 0 ? { name: planName, items, link: linkSiblings } : undefined;
};
