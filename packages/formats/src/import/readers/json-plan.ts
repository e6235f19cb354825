import { ImportError } from "../import-error.js";
import { Fields, isRecord, type Located } from "../parsers/fields.js";
import { Source, type SourceTask } from "../source.js";
import { toTaskState } from "../status-and-priority.js";

/**
 * Reads tasks that use our field names: `TaskPlan`'s input, a TodoWrite list, or a file for each
 * task.
 */
export function readPlan(items: Located[], formatName = "a JSON plan"): Source {
  const source = new Source("plan", formatName);
  const stack: { item: Located; parent?: string }[] = items.map((item) => ({ item })).reverse();
  for (let next = stack.pop(); next; next = stack.pop()) {
    const fields = new Fields(next.item);
    const subtasks = takeNestedTasks(fields);
    const task = readTask(fields, source);
    task.parent ??= next.parent;
    if (task.metadata?._internal) source.skip(`the internal task ${task.id}`);
    else source.tasks.push(task);
    for (const item of subtasks.reverse()) stack.push({ item, parent: task.id });
  }
  return source;
}

/** Subtasks that are written out inside their parent. A list of ids stays in metadata. */
function takeNestedTasks(fields: Fields): Located[] {
  return ["subtasks", "children"].flatMap((name) => {
    const value = fields.peek(name);
    return Array.isArray(value) && value.every(isRecord) ? fields.readItems(name) : [];
  });
}

function readTask(fields: Fields, source: Source): SourceTask {
  const subject = fields.requireText("subject", "content", "title");
  const id = source.reserveId(fields.readText("key") ?? fields.readText("id"), subject);
  const warn = (message: string): void => source.warn(`${id}: ${message}.`);
  const state = toTaskState(fields.readText("status"), warn);
  const { _tasks, ...metadata } = readMetadata(fields);
  if (_tasks) warn("its notes, labels and times are only kept in metadata; a backup restores them");
  return {
    id,
    subject,
    description: fields.readProse("description"),
    activeForm: fields.readText("activeForm"),
    status: state.status,
    hold: fields.readText("hold") ?? state.hold,
    result: fields.readProse("result") ?? state.result,
    owner: fields.readText("owner"),
    priority: fields.readPriority(warn),
    labels: fields.readTexts("labels"),
    blockedBy: ["blockedBy", "after", "dependsOn", "dependencies"].flatMap((name) =>
      fields.readTexts(name),
    ),
    blocks: fields.readTexts("blocks"),
    parent: fields.readText("parent"),
    metadata,
    otherFields: { ...fields.listUnread(), ...(_tasks !== undefined && { _tasks }) },
    locate: fields.locate,
  };
}

function readMetadata(fields: Fields): Record<string, unknown> {
  const { value = {}, locate } = fields.take("metadata");
  if (isRecord(value)) return value;
  throw new ImportError(locate([]), '"metadata" must be an object');
}
