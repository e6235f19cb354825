import { ImportError } from "../import-error.js";
import { Fields, isRecord, type Located } from "./fields.js";
import { Source, type SourceTask, withSections } from "./source.js";
import { stateOf } from "./vocabulary.js";

const deepestSubtask = 32;

interface Tag {
  source: Source;
  name: string | undefined;
  /** Ids count within a tag. An untagged file becomes the tag `master` when it is upgraded. */
  prefix: string;
  /** A subtask whose id is a word can be named by that word alone, from under any parent. */
  namedSubtasks: Map<string, string>;
}

/** The tags of `{"<tag>": {"tasks": […]}}`. */
export function tagsOf(document: unknown): string[] {
  return Object.entries(isRecord(document) ? document : {})
    .filter(([, tag]) => isRecord(tag) && Array.isArray(tag.tasks))
    .map(([name]) => name);
}

export function readTaskMaster(document: Located): Source {
  const source = new Source("task-master");
  const root = new Fields(document);
  const namedSubtasks = new Map<string, string>();
  if (Array.isArray(root.peek("tasks"))) {
    addTasks(root.items("tasks"), { source, name: undefined, prefix: "", namedSubtasks });
  }
  for (const name of tagsOf(document.value)) {
    const prefix = name === "master" ? "" : `${name}:`;
    addTasks(new Fields(root.take(name)).items("tasks"), { source, name, prefix, namedSubtasks });
  }
  for (const { id } of source.tasks) namedSubtasks.delete(id);
  for (const task of source.tasks)
    task.blockedBy = task.blockedBy.map((id) => namedSubtasks.get(id) ?? id);
  return source;
}

function addTasks(items: Located[], tag: Tag, ancestors: SourceTask[] = []): void {
  const parent = ancestors.at(-1);
  const base = parent ? `${parent.id}.` : tag.prefix;
  const shorten = (id: string): string =>
    withoutParent(dotted(id), parent?.id.slice(tag.prefix.length));
  const records = items.map((item, position) => {
    const isTitle = typeof item.value === "string";
    const fields = new Fields(isTitle ? { ...item, value: { title: item.value } } : item);
    return { fields, shortId: shorten(fields.text("id") ?? `${position + 1}`) };
  });
  const siblings = new Set(records.map((record) => record.shortId));
  const resolve = (reference: string): string =>
    siblings.has(shorten(reference)) ? base + shorten(reference) : tag.prefix + dotted(reference);

  for (const { fields, shortId } of records) {
    if (ancestors.length > deepestSubtask) {
      throw new ImportError(fields.locate(), `subtasks are nested over ${deepestSubtask} deep`);
    }
    const id = tag.source.uniqueId(base + shortId);
    if (parent && /^\D/.test(shortId)) tag.namedSubtasks.set(tag.prefix + shortId, id);
    const blockedBy = fields.texts("dependencies").map(resolve);
    const subtasks = fields.items("subtasks");
    const task = { ...taskOf(fields, id, tag, parent), blockedBy };
    tag.source.tasks.push(task);
    addTasks(subtasks, tag, [...ancestors, task]);
  }
}

/** A subtask of 42 can be written as `1`, `"42-1"` or `42.1`. */
function dotted(id: string): string {
  return id.replace(/^(\d+)-(?=\d+$)/, "$1.");
}

function withoutParent(id: string, parentId: string | undefined): string {
  return parentId && id.startsWith(`${parentId}.`) ? id.slice(parentId.length + 1) : id;
}

function taskOf(
  fields: Fields,
  id: string,
  { source, name }: Tag,
  parent: SourceTask | undefined,
): Omit<SourceTask, "blockedBy"> {
  const warn = (message: string): void => source.warn(`${id}: ${message}.`);
  const description = fields.prose("description");
  const standIn = description?.trim().split("\n")[0];
  if (!fields.text("title") && standIn) warn("has no title, so its description stands in");
  return {
    id,
    subject: fields.text("title") ?? standIn ?? fields.required("title"),
    description: withSections(description, {
      Details: fields.prose("details"),
      "Test strategy": fields.prose("testStrategy"),
    }),
    ...stateOf(fields.text("status"), warn),
    priority: fields.priority(warn) ?? parent?.priority,
    owner: fields.text("assignee"),
    labels: name ? [name] : [],
    parent: parent?.id,
    otherFields: fields.rest(),
    locate: fields.locate,
  };
}
