import { shortHash, slugify } from "../../text.js";
import { ImportError } from "../import-error.js";
import { splitFrontMatter } from "../parsers/front-matter.js";
import type { TextFile } from "../parsers/text-file.js";
import { Source, type SourceTask } from "../source.js";
import { parsePriority, toTaskState } from "../status-and-priority.js";
import { type Annotated, findDependencyPhrases, parseAnnotations } from "./annotations.js";
import { type ChecklistItem, dedent, parseChecklist } from "./document.js";
import { ItemNames } from "./item-names.js";

export const exportTitle = "# Tasks";

const statusByMark: Record<string, string> = {
  "": "pending",
  ">": "in_progress",
  "/": "in_progress",
  ...Object.fromEntries([..."xX✓✔✅☑"].map((mark) => [mark, "completed"])),
};

interface Entry extends Annotated {
  item: ChecklistItem;
  task: SourceTask;
}

export function readMarkdown(file: TextFile): Source {
  const source = new Source("markdown");
  source.hasIds = false;
  source.isExport = file.text.trimStart().startsWith(`${exportTitle}\n`);
  const names = new ItemNames();
  const entries = new Map<ChecklistItem, Entry>();
  for (const item of itemsOf(file, source)) {
    const place = `${file.name}:${item.line}`;
    const parent = item.parent && entries.get(item.parent)?.task;
    // Text that was pasted from a page has no-break spaces, which a search would not match.
    const annotated = parseAnnotations(item.text.replaceAll("\u00A0", " "));
    if (annotated.subject === "") {
      source.skip(`the blank item at ${place}`);
      continue;
    }
    const task = readTask(item, annotated, parent, place, source);
    entries.set(item, { ...annotated, item, task });
    names.add(task, item, annotated.values.id);
    source.tasks.push(task);
  }
  for (const entry of entries.values()) addBlockers(entry, names, source);
  return source;
}

function itemsOf({ name, text }: TextFile, source: Source): ChecklistItem[] {
  const matter = splitFrontMatter(text);
  const isYaml = matter && /^\s*[\w-]+:/.test(matter.yaml) && !/\[[ xX]\] /.test(matter.yaml);
  // Front matter becomes blank lines, so that line numbers stay true.
  const plan = isYaml ? text.replace(matter.yaml, (yaml) => yaml.replace(/.+/g, "")) : text;

  let checklist = parseChecklist(plan);
  if (checklist.unclosed) {
    throw new ImportError(`${name}:${checklist.unclosed}`, "this code block or comment never ends");
  }
  if (checklist.items.length === 0) {
    checklist = parseChecklist(plan, { needsBox: false });
    if (checklist.items.length === 0) {
      const cause = 'found no tasks: expected JSON, or items such as "- [ ] Write the API"';
      throw new ImportError(`${name}:1`, `${cause}, outside any code fence`);
    }
    source.warn("The file has no checkboxes, so every list item is read as a task.");
  }
  const { items, passedOver } = checklist;
  if (passedOver.length > 0) {
    const lines = `${passedOver.slice(0, 10).join(", ")}${passedOver.length > 10 ? ", …" : ""}`;
    source.warn(`Lines that do not open with a checkbox are read as prose: ${name}:${lines}.`);
  }
  return items;
}

function readTask(
  item: ChecklistItem,
  { subject, values, labels }: Annotated,
  parent: SourceTask | undefined,
  place: string,
  source: Source,
): SourceTask {
  const warn = (message: string): void => source.warn(`${place}: ${message}.`);
  const status = statusByMark[item.mark.replace("\uFE0F", "")];
  const state = toTaskState(status ?? `[${item.mark}]`, warn);
  const headings = item.headings.filter(Boolean);
  // An item has no id, so it is known by where it stands and what it says, not by its line.
  const identity = JSON.stringify([parent?.id ?? headings, subject]);
  return {
    id: source.uniqueId(`${slugify(subject)}-${shortHash(identity)}`, { isExpected: true }),
    subject,
    description: unfence(dedent(item.body)),
    status: state.status,
    hold: values.hold ?? state.hold,
    result: values.result,
    owner: values.owner?.replace(/^@/, ""),
    priority: values.priority === undefined ? undefined : parsePriority(values.priority),
    labels,
    blockedBy: [],
    parent: parent?.id,
    otherFields: headings.length > 0 ? { section: headings.at(-1) } : {},
    locate: () => place,
  };
}

/** An export fences a description that Markdown would otherwise act on. */
function unfence(body: string): string {
  return /^(`{3,})text\n((?:(?!\1)[\s\S])*)\n\1$/.exec(body)?.[2] ?? body;
}

function addBlockers(entry: Entry, names: ItemNames, source: Source): void {
  const { item, task } = entry;
  const warn = (message: string): void => source.warn(`${task.locate()}: ${message}.`);
  for (const references of entry.after) {
    const { ids, problems } = names.resolve(references, item);
    for (const id of ids) task.blockedBy.push(id);
    for (const problem of problems) warn(`dropped an edge, since ${problem}`);
  }

  const prose = `${entry.written}\n${dedent(item.body).replace(/^(`{3,})(?!`).*?^\1/gms, "")}`;
  for (const { phrase, references } of findDependencyPhrases(prose)) {
    const { ids, problems } = names.resolve(references, item);
    for (const id of ids) task.blockedBy.push(id);
    const meansItems = ids.length > 0 || /\d/.test(references) || /^\([\w ]+:/.test(phrase);
    if (meansItems) for (const problem of problems) warn(`in "${phrase}", ${problem}`);
  }
}
