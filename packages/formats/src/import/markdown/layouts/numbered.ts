import { groupBy } from "../../../group-by.js";
import { linkGroups, linkSiblings } from "../../ordering.js";
import { isRecord } from "../../parsers/fields.js";
import type { SourceTask } from "../../source.js";
import { type Document, findTopItem, type Item, isInChecklistSection } from "../document.js";
import { isMajority, type LayoutRule } from "./layout.js";

/** Kiro's and OpenSpec's `tasks.md`: checkboxes whose text starts with `1.` or `1.1`. */
export const detectNumbered: LayoutRule = (document) => {
  const isNumbered = (item: Item): boolean => parseNumber(findTopItem(item).text) !== undefined;
  const work = document.work.filter((item) => isNumbered(item) || !isInChecklistSection(item));
  if (!isMajority(work, isNumbered)) return undefined;
  // A few numbered items must not turn the rest of a long checklist into mere checks.
  if (work.length < document.work.length / 3) return undefined;

  // `1.1` is a subtask of the latest `1`, whether or not it is indented.
  const latest = new Map<string | undefined, Item>();
  const parents = new Map<Item, Item | undefined>();
  for (const item of work) {
    const number = parseNumber(item.text);
    if (number === undefined) continue;
    const parent = latest.get(/^(.*)\.\d+$/.exec(number)?.[1]);
    if (parent?.section === item.section) parents.set(item, parent);
    latest.set(number, item);
  }

  const waves = findWaves(document);
  const isOpenSpec = work.every(({ text }) => !/^\d+$/.test(parseNumber(text) ?? ""));
  return {
    name: `a numbered plan (${isOpenSpec ? "OpenSpec" : "Kiro"})`,
    items: work,
    parents,
    // Kiro writes `[-]` for a started task and `[~]` for a queued one.
    marks: { "-": "in_progress", "~": "pending" },
    link: (tasks) => (waves.length > 0 ? linkWaves(tasks, waves) : linkSiblings(tasks)),
  };
};

function parseNumber(text: string): string | undefined {
  const [, dotted, single] = /^[*_]*(?:(\d+(?:\.\d+)+)[a-z]?\.?|(\d+)\.)[*_:]*\s/.exec(text) ?? [];
  return dotted ?? single;
}

/** Reads the task numbers from a code block such as `{"waves": [{"tasks": ["1.1", "2.1"]}]}`. */
function findWaves({ lines }: Document): string[][] {
  const at = lines.findLastIndex((line) => /^\s*\{?\s*"waves"\s*:/.test(line));
  if (at < 0) return [];
  const isFence = (line: string): boolean => line.trimStart().startsWith("```");
  const start = lines.findLastIndex((line, index) => index < at && isFence(line));
  const end = lines.findIndex((line, index) => index > at && isFence(line));
  try {
    const { waves } = JSON.parse(lines.slice(start + 1, end).join("\n"));
    return waves
      .map((wave: unknown) => (isRecord(wave) ? wave.tasks : wave) as unknown[])
      .map((numbers: unknown[]) => numbers.map(String));
  } catch {
    // Without a usable graph the tasks run one after another, which is always safe.
    return [];
  }
}

function linkWaves(tasks: SourceTask[], waves: string[][]): void {
  const byNumber = new Map(tasks.map((task) => [parseNumber(task.subject), task]));
  const groups = waves.map((numbers) => numbers.flatMap((number) => byNumber.get(number) ?? []));
  linkGroups(groups);

  // The graph leaves out checkpoints. Each waits for all the siblings above it.
  const covered = new Set(groups.flat().map(({ id }) => id));
  for (const { id, parent } of tasks.toReversed())
    if (parent && covered.has(id)) covered.add(parent);
  for (const siblings of groupBy(tasks, ({ parent }) => parent).values()) {
    let above: SourceTask[] = [];
    for (const task of siblings.filter(({ isOptional }) => !isOptional)) {
      if (covered.has(task.id)) above.push(task);
      else above = linkGroups([[task]], above);
    }
  }
}
