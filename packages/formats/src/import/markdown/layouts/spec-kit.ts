import { groupBy } from "../../../group-by.js";
import { linkGroups, linkSiblings } from "../../ordering.js";
import type { SourceTask } from "../../source.js";
import { type Document, findTopItem, type Item, listPath, type Section } from "../document.js";
import { isMajority, type LayoutRule } from "./layout.js";
import { findStoryDependencies, type Phase } from "./story-dependencies.js";

const taskCode = /^[*_[]*T-?\d{3}/i;
const parallelMark = /(?<!\\)\[P\]/i;

/** spec-kit's `tasks.md`: phases of items such as `T001 [P] [US1] Create the package`. */
export const detectSpecKit: LayoutRule = (document, work) => {
  const coded = work.filter(({ text }) => taskCode.test(text));
  const sections = new Set(coded.map(({ section }) => findPhase(section)));
  const hasStructure =
    coded.some(({ text }) => parallelMark.test(text)) ||
    [...sections].some(({ kind }) => kind === "phase" || sections.size > 1);
  if (!hasStructure) return undefined;
  // Checklists about the plan itself often follow the phases.
  const items = work.filter((item) => {
    const { text, section } = findTopItem(item);
    return sections.has(findPhase(section)) || /^[*_[]*[A-Z]+\d{3}/.test(text);
  });
  if (!isMajority(items, ({ text }) => taskCode.test(text))) return undefined;
  return {
    name: "a spec-kit plan",
    items,
    link: (tasks, itemsByTask) => linkPhases(document, tasks, itemsByTask),
  };
};

function findPhase(section: Section): Section {
  const path = listPath(section);
  const phase = path.findLast(({ kind }) => kind === "phase");
  return phase ?? path.find(({ level }) => level > 1) ?? section;
}

/** Phases run in order, except that neighbouring story phases run side by side. */
function linkPhases(document: Document, tasks: SourceTask[], items: Map<SourceTask, Item>): void {
  linkSiblings(tasks.filter(({ parent }) => parent));
  const topLevel = tasks.filter(({ parent }) => !parent);
  const bySection = groupBy(topLevel, (task) => findPhase((items.get(task) as Item).section));
  const phases = [...bySection].map(
    ([section, members]): Phase => ({
      section,
      tasks: members,
      story: findStory(section, members),
    }),
  );
  const dependencies = findStoryDependencies(document, phases);

  let foundation: SourceTask[] = [];
  const storyEnds = new Map<Phase, SourceTask[]>();
  for (const phase of phases) {
    const earlier = phase.story ? (dependencies.get(phase) ?? []) : storyEnds.keys();
    const blockers = new Set([...earlier].flatMap((other) => storyEnds.get(other) ?? []));
    const groups = groupParallel(phase.tasks, items);
    const end = linkGroups(groups, blockers.size > 0 ? [...blockers] : foundation);
    if (phase.story) storyEnds.set(phase, end);
    else {
      foundation = end;
      storyEnds.clear();
    }
  }
}

function findStory({ title }: Section, tasks: SourceTask[]): string | undefined {
  const tagged = tasks.flatMap(({ subject }) => /\[US-?(\d+)\]/i.exec(subject)?.[1] ?? []);
  const isOneStory = tagged.length > tasks.length / 2 && new Set(tagged).size === 1;
  return /\b(?:story\s|US-?)(\d+)/i.exec(title)?.[1] ?? (isOneStory ? tagged[0] : undefined);
}

/** Groups neighbours marked `[P]`. A subheading, as between tests and their code, ends a group. */
function groupParallel(tasks: SourceTask[], items: Map<SourceTask, Item>): SourceTask[][] {
  const groups: SourceTask[][] = [];
  let openSection: Section | undefined;
  for (const task of tasks) {
    const { text, section } = items.get(task) as Item;
    const isParallel = parallelMark.test(text);
    if (isParallel && section === openSection) groups.at(-1)?.push(task);
    else groups.push([task]);
    openSection = isParallel ? section : undefined;
  }
  return groups;
}
