import type { SourceTask } from "../../source.js";
import { type Document, listPath, type Section } from "../document.js";

/** A phase of a spec-kit plan. `story` is the number of the user story that it implements. */
export interface Phase {
  section: Section;
  tasks: SourceTask[];
  story?: string;
}

const relation =
  /\b(?:depend\w*|requires?|needs?|after|before|follows?|blocks?|builds? (?:on|upon)|extends?|reuses?|prerequisites?)\b|→|->|依赖/i;
const negation = /\b(?:no|not|nor|independent\w*|parallel\w*)\b|n['’]t\b|不依赖/i;
const possibility = /\b(?:may|might|can|could)\b/i;
const allInOrder = /\b(?:stories|phases)\b.*\b(?:sequential\w*|in (?:priority )?order)\b/i;
const reference =
  /\b(?:(?<phase>phases?)|stor(?:y|ies)|US)[ -]?(?<numbers>\d+(?:(?:, ?| and | ?[&+/] ?)\d+\b)*)|\b(?<code>T\d{3})/gi;
const dependenciesHeading = /dependenc|依赖|依存/i;
const maxLineLength = 1000;

/**
 * Finds the story phases that the file's prose makes wait for earlier ones, as in "US3 depends on
 * US1". A misread sentence can only make the order stricter, since the later phase always waits.
 */
export function findStoryDependencies(document: Document, phases: Phase[]): Map<Phase, Set<Phase>> {
  const stories = phases.filter(({ story }) => story);
  const dependencies = new Map(stories.map((phase) => [phase, new Set<Phase>()]));
  const link = (a: Phase, b: Phase): void => {
    if (a.section.line > b.section.line) dependencies.get(a)?.add(b);
    else if (a !== b) dependencies.get(b)?.add(a);
  };
  const findPhases = indexPhases(stories);
  const bySection = new Map(stories.map((phase) => [phase.section, phase]));
  let isSequential = document.sections.some((section) => hasDiagram(section, document));

  for (const section of document.sections) {
    const enclosing = listPath(section).flatMap((ancestor) => bySection.get(ancestor) ?? []);
    const isAboutDependencies = dependenciesHeading.test(section.title);
    for (const fullLine of section.prose) {
      const line = fullLine.slice(0, maxLineLength);
      isSequential ||= allInOrder.test(line) && !negation.test(line) && !/\bor\b/i.test(line);
      // In "**US2**: Needs the API. Builds on US1.", the label is the subject of every clause.
      const labelText = /^[^:：]*(?=[:：])/.exec(line)?.[0] ?? "";
      const label = findPhases(labelText).slice(0, 1);
      for (const clause of line.split(/[.;]\s|\s[-–—]\s|\bbut\b/)) {
        const [before = "", ...rest] = clause.split(relation);
        if (negation.test(clause)) continue;
        // No list of verbs is complete. A story that is described in terms of another waits for it.
        if (rest.length === 0 && isAboutDependencies && !possibility.test(clause)) {
          for (const object of findPhases(clause.replace(labelText, "")))
            for (const subject of label) link(subject, object);
        }
        const named = findPhases(before);
        let subjects = named.length > 0 ? named : [...label, ...enclosing];
        for (const objects of rest.map(findPhases).filter(({ length }) => length > 0)) {
          for (const subject of subjects) for (const object of objects) link(subject, object);
          subjects = objects;
        }
      }
    }
  }
  if (isSequential)
    for (const [at, phase] of stories.entries()) link(stories[at - 1] ?? phase, phase);
  return dependencies;
}

/** Whether a section draws the dependencies. A drawing is not parsed, so stories run in order. */
function hasDiagram({ title, line, endLine }: Section, { lines }: Document): boolean {
  if (!dependenciesHeading.test(title)) return false;
  const codeBlocks = lines
    .slice(line, endLine)
    .join("\n")
    .split("```")
    .filter((_, at) => at % 2 === 1);
  return codeBlocks.some((block) => /[→↓▼►─│]|->/.test(block));
}

/** Returns a function that finds the phases which a text names by number, story or task code. */
function indexPhases(phases: Phase[]): (text: string) => Phase[] {
  const index = new Map<string, Phase>();
  for (const phase of phases) {
    index.set(`phase ${/phase (\d+)/i.exec(phase.section.title)?.[1]}`, phase);
    index.set(`story ${phase.story}`, phase);
    for (const { subject } of phase.tasks) index.set(/T\d{3}/.exec(subject)?.[0] ?? "", phase);
  }
  return (text) =>
    [...text.matchAll(reference)].flatMap(({ groups: { phase, numbers = "", code } = {} }) => {
      const kind = phase ? "phase" : "story";
      const keys = code ? [code] : numbers.split(/\D+/).map((number) => `${kind} ${number}`);
      return keys.flatMap((key) => index.get(key) ?? []);
    });
}
