import { createUniqueNamer, digest, joinLines, slugify, toOneLine } from "../../text.js";
import { assertWithinLimit } from "../import-limits.js";
import type { TextFile } from "../parsers/text-file.js";
import { holdLeftoverSubtasks, Source, type SourceTask } from "../source.js";
import { importedStatusHold, parsePriority, toTaskState } from "../status-and-priority.js";
import {
  type Annotated,
  findDependencyFields,
  findDependencyRemarks,
  parseAnnotations,
} from "./annotations.js";
import { type Document, exportTitle, type Item, listPath } from "./document.js";
import { ItemNames } from "./item-names.js";
import { findStatus } from "./item-status.js";
import { detectLayout } from "./layouts/detect-layout.js";
import type { Layout, Link } from "./layouts/layout.js";
import { parseDocument } from "./parse-document.js";

/** A task, with the item that it was read from. */
interface Entry {
  task: SourceTask;
  item: Item;
  text: Annotated;
}

const deferredHold = `${importedStatusHold} "deferred"`;

export function readMarkdown(file: TextFile): Source {
  const document = parseDocument(file);
  const layout = detectLayout(document, file.name);
  const source = new Source("markdown", layout.name);
  source.hasIds = false;
  source.file = file.projectPath;
  source.text = file.text;
  source.isExport = file.text.trimStart().startsWith(`${exportTitle}\n`);
  warnAboutIgnoredLines(document, layout, file.name, source);

  const makeUnique = createUniqueNamer();
  const entries = new Map<Item | undefined, Entry>();
  for (const item of layout.items) {
    const place = `${file.name}:${item.line}`;
    // Text pasted from a web page has no-break spaces, which a search would not match.
    const text = parseAnnotations(item.text.replaceAll("\u00A0", " "));
    const { subject, values, labels } = text;
    if (subject === "") {
      source.skip(`the blank item at ${place}`);
      continue;
    }
    // Lists store these ids to recognise a second import, so they must not change.
    const position =
      entries.get(item.parent)?.task.id ?? listPath(item.section).map(({ title }) => title);
    const id = makeUnique(`${slugify(subject)}-${digest(JSON.stringify([position, subject]))}`);
    const warn = (message: string): void => source.warn(`${place}: ${message}.`);
    const state = toTaskState(findStatus(item, layout), warn);
    const task: SourceTask = {
      id,
      subject,
      description: stripFence(dedent(item.body)),
      status: state.status,
      hold: values.hold ?? item.hold ?? state.hold,
      result: values.result ?? state.result,
      owner: values.owner?.replace(/^@/, ""),
      priority: values.priority === undefined ? undefined : parsePriority(values.priority),
      labels,
      blockedBy: [],
      parent: entries.get(layout.parents?.get(item) ?? item.parent)?.task.id,
      otherFields: { file: file.projectPath, section: formatSectionTitle(item) },
      locate: () => place,
    };
    entries.set(item, { task, item, text });
    assertWithinLimit("tasks", source.tasks.push(task), task.locate);
  }
  addStatedEdges([...entries.values()], new ItemNames(file.name), source);
  if (layout.link) applyPlanRules([...entries.values()], layout.link, source);
  return source;
}

function warnAboutIgnoredLines(
  document: Document,
  layout: Layout,
  name: string,
  source: Source,
): void {
  const warn = (message: string, lines: number[]): void => {
    const shown = `${lines.slice(0, 10).join(", ")}${lines.length > 10 ? ", …" : ""}`;
    if (lines.length > 0) source.warn(`${message}: ${name}:${shown}.`);
  };
  const used = new Set(
    layout.items.flatMap(({ line, steps = [] }) => [line, ...steps.map((step) => step.line)]),
  );
  const unused = document.items.map(({ line }) => line).filter((line) => !used.has(line));
  // A structured plan is expected to have bullets in its prose, so only checkboxes are reported.
  if (document.hasCheckboxes || !layout.link) {
    warn("These items are not read as tasks, because of the heading or label above them", unused);
  }
  if (layout.link) return;
  if (document.hasCheckboxes) {
    warn("Lines that do not start with a checkbox are read as prose", document.ignoredLines);
  } else source.warn("The file has no checkboxes, so its list items are read as tasks.");
}

function dedent(lines: string[]): string {
  const margin = lines
    .filter((line) => line.trim() !== "")
    .reduce((min, line) => Math.min(min, line.search(/\S/)), Number.POSITIVE_INFINITY);
  return joinLines(lines.map((line) => line.slice(margin)));
}

/** An export puts a description in a code fence if Markdown would otherwise interpret it. */
function stripFence(body: string): string {
  return /^(`{3,})text\n((?:(?!\1)[\s\S])*)\n\1$/.exec(body)?.[2] ?? body;
}

function addStatedEdges(entries: Entry[], names: ItemNames, source: Source): void {
  for (const { task, item, text } of entries) names.add(task, item, text.values.id);
  for (const { task, item, text } of entries) {
    const { after, written, values } = text;
    const outsideCode = dedent(item.body).replace(/^(`{3,})(?!`).*?^\1/gms, "");
    const stated = [after, findDependencyRemarks(written), findDependencyFields(outsideCode)];
    for (const references of stated.flat()) {
      const { ids, problems } = names.resolve(references, item);
      for (const id of ids) task.blockedBy.push(id);
      for (const problem of problems) source.warn(`${task.locate()}: no edge, since ${problem}.`);
    }
    // An item under a "Blocked" heading needs no hold once we know what it waits for.
    if (task.blockedBy.length > 0 && findStatus(item) === "blocked") task.hold = values.hold;
  }
}

/** Applies what holds for every plan that implies an order, as opposed to a plain list. */
function applyPlanRules(entries: Entry[], link: Link, source: Source): void {
  const byId = new Map(source.tasks.map((task) => [task.id, task]));
  const optionalParents = new Map<SourceTask, string>();
  for (const { item, task } of entries) {
    const parent = byId.get(task.parent ?? "");
    // Nobody is working on a started parent, so it would never be completed.
    if (parent?.status === "in_progress") parent.status = "pending";
    const context = [describeOrigin(item, source.file)];
    task.isOptional = item.isOptional;
    if (task.isOptional && task.status !== "completed") {
      // As a subtask on hold, it would keep its parent from being completed.
      const partOf = parent ? ` part of "${toOneLine(parent.subject, 200)}"` : "";
      if (parent) context.unshift(`An optional${partOf}.`);
      if (parent) optionalParents.set(task, parent.id);
      Object.assign(task, {
        status: "pending",
        hold: task.hold ?? `Optional${partOf}`,
        parent: undefined,
      });
    }
    task.description = [task.description, ...context].filter(Boolean).join("\n\n");
  }
  holdLeftoverSubtasks(source);
  source.addImpliedEdges = () => {
    // Nobody takes deferred work, so in the middle of the order it would stop all that follows.
    const isDeferred = ({ hold }: SourceTask): number => Number(hold === deferredHold);
    const ordered = source.tasks.toSorted((a, b) => isDeferred(a) - isDeferred(b));
    link(ordered, new Map(entries.map(({ item, task }) => [task, item])));
    for (const [task, parent] of optionalParents) task.blockedBy.push(parent);
  };
}

function formatSectionTitle({ section }: Item): string | undefined {
  return toOneLine(section.title.replaceAll("\u00A0", " "), 200) || undefined;
}

/** Tells the task's agent where to read the rest of the plan. */
function describeOrigin(item: Item, path: string | undefined): string | undefined {
  const section = formatSectionTitle(item);
  const parts = [path, section && `section "${section}"`];
  return parts.some(Boolean) ? `Source: ${parts.filter(Boolean).join(", ")}` : undefined;
}
