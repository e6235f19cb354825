import { ImportError } from "../import-error.js";
import { Fields, isRecord, type Located } from "./fields.js";
import { Source, type SourceTask } from "./source.js";
import { stateOf } from "./vocabulary.js";

/** Reads tasks in our own terms: `TaskPlan`'s input, a TodoWrite list, or a file for each task. */
export function readPlan(items: Located[]): Source {
  const source = new Source("plan");
  const waiting: { item: Located; parent?: string }[] = items.map((item) => ({ item })).reverse();
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const fields = new Fields(next.item);
    const subtasks = nestedTasks(fields);
    const task = taskOf(fields, source);
    task.parent ??= next.parent;
    if (task.metadata?._internal) source.skip(`the internal task ${task.id}`);
    else source.tasks.push(task);
    for (const item of subtasks.reverse()) waiting.push({ item, parent: task.id });
  }
  return source;
}

/** Subtasks that are written out inside their parent. A list of ids stays in metadata. */
function nestedTasks(fields: Fields): Located[] {
  return ["subtasks", "children"].flatMap((name) => {
    const value = fields.peek(name);
    return Array.isArray(value) && value.every(isRecord) ? fields.items(name) : [];
  });
}

function taskOf(fields: Fields, source: Source): SourceTask {
  const subject = fields.required("subject", "content", "title");
  const key = fields.text("key") ?? fields.text("id");
  const id = source.uniqueId(key ?? subject, { isExpected: key === undefined });
  if (key === undefined) source.hasIds = false;
  const warn = (message: string): void => source.warn(`${id}: ${message}.`);
  const state = stateOf(fields.text("status"), warn);
  const { _tasks, ...metadata } = metadataOf(fields);
  if (_tasks) warn("its notes, labels and times are only kept in metadata; a backup restores them");
  return {
    id,
    subject,
    description: fields.prose("description"),
    activeForm: fields.text("activeForm"),
    status: state.status,
    hold: fields.text("hold") ?? state.hold,
    result: fields.prose("result") ?? state.result,
    owner: fields.text("owner"),
    priority: fields.priority(warn),
    labels: fields.texts("labels"),
    blockedBy: ["blockedBy", "after", "dependsOn", "dependencies"].flatMap((name) =>
      fields.texts(name),
    ),
    blocks: fields.texts("blocks"),
    parent: fields.text("parent"),
    metadata,
    otherFields: { ...fields.rest(), ...(_tasks !== undefined && { _tasks }) },
    locate: fields.locate,
  };
}

function metadataOf(fields: Fields): Record<string, unknown> {
  const { value = {}, locate } = fields.take("metadata");
  if (isRecord(value)) return value;
  throw new ImportError(locate([]), '"metadata" must be an object');
}
