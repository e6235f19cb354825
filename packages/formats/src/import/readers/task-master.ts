import { ImportError } from "../import-error.js";
import { Fields, isRecord, type Located } from "../parsers/fields.js";
import { appendSections, holdLeftoverSubtasks, Source, type SourceTask } from "../source.js";
import { toTaskState } from "../status-and-priority.js";

const maxSubtaskDepth = 32;

interface Tag {
  source: Source;
  name: string | undefined;
  /** Ids count within a tag. An untagged file becomes the tag `master` when it is upgraded. */
  prefix: string;
  /** Subtasks whose id is a word. Any task in the tag can refer to them by that word alone. */
  namedSubtasks: Map<string, string>;
}

/** Returns the tags of `{"<tag>": {"tasks": […]}}`. */
export function findTags(document: unknown): string[] {
  return Object.entries(isRecord(document) ? document : {})
    .filter(([, tag]) => isRecord(tag) && Array.isArray(tag.tasks))
    .map(([name]) => name);
}

export function readTaskMaster(document: Located): Source {
  const source = new Source("task-master", "Task Master");
  const root = new Fields(document);
  const namedSubtasks = new Map<string, string>();
  if (Array.isArray(root.peek("tasks"))) {
    addTasks(root.readItems("tasks"), { source, name: undefined, prefix: "", namedSubtasks });
  }
  for (const name of findTags(document.value)) {
    const prefix = name === "master" ? "" : `${name}:`;
    addTasks(new Fields(root.take(name)).readItems("tasks"), {
      source,
      name,
      prefix,
      namedSubtasks,
    });
  }
  for (const { id } of source.tasks) namedSubtasks.delete(id);
  for (const task of source.tasks)
    task.blockedBy = task.blockedBy.map((id) => namedSubtasks.get(id) ?? id);
  holdLeftoverSubtasks(source);
  return source;
}

function addTasks(items: Located[], tag: Tag, ancestors: SourceTask[] = []): void {
  const parent = ancestors.at(-1);
  const base = parent ? `${parent.id}.` : tag.prefix;
  const shorten = (id: string): string =>
    stripParentId(toDottedId(id), parent?.id.slice(tag.prefix.length));
  const records = items.map((item, position) => {
    const isTitle = typeof item.value === "string";
    const fields = new Fields(isTitle ? { ...item, value: { title: item.value } } : item);
    return { fields, shortId: shorten(fields.readText("id") ?? `${position + 1}`) };
  });
  const siblings = new Set(records.map((record) => record.shortId));
  const resolve = (reference: string): string =>
    siblings.has(shorten(reference))
      ? base + shorten(reference)
      : tag.prefix + toDottedId(reference);

  for (const { fields, shortId } of records) {
    if (ancestors.length > maxSubtaskDepth) {
      throw new ImportError(fields.locate(), `subtasks are nested over ${maxSubtaskDepth} deep`);
    }
    const id = tag.source.reserveId(base + shortId);
    if (parent && /^\D/.test(shortId)) tag.namedSubtasks.set(tag.prefix + shortId, id);
    const blockedBy = fields.readTexts("dependencies").map(resolve);
    const subtasks = fields.readItems("subtasks");
    const task = { ...readTask(fields, id, tag, parent), blockedBy };
    tag.source.tasks.push(task);
    addTasks(subtasks, tag, [...ancestors, task]);
  }
}

/** A subtask of 42 can be written as `1`, `"42-1"` or `42.1`. */
function toDottedId(id: string): string {
  return id.replace(/^(\d+)-(?=\d+$)/, "$1.");
}

function stripParentId(id: string, parentId: string | undefined): string {
  return parentId && id.startsWith(`${parentId}.`) ? id.slice(parentId.length + 1) : id;
}

function readTask(
  fields: Fields,
  id: string,
  { source, name }: Tag,
  parent: SourceTask | undefined,
): Omit<SourceTask, "blockedBy"> {
  const warn = (message: string): void => source.warn(`${id}: ${message}.`);
  const description = fields.readProse("description");
  const firstLine = description?.trim().split("\n")[0];
  if (!fields.readText("title") && firstLine)
    warn("has no title, so the first line of its description is used");
  return {
    id,
    subject: fields.readText("title") ?? firstLine ?? fields.requireText("title"),
    description: appendSections(description, {
      Details: fields.readProse("details"),
      "Test strategy": fields.readProse("testStrategy"),
    }),
    ...toTaskState(fields.readText("status"), warn),
    priority: fields.readPriority(warn) ?? parent?.priority,
    owner: fields.readText("assignee"),
    labels: name ? [name] : [],
    parent: parent?.id,
    otherFields: fields.listUnread(),
    locate: fields.locate,
  };
}
