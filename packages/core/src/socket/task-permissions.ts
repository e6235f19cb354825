import { TaskError } from "../errors.js";
import * as field from "../model/fields.js";
import type { TaskId } from "../model/ids.js";
import * as input from "../model/inputs.js";
import type { TaskList } from "../task-list.js";
import type { Request } from "./protocol.js";

type Change = keyof input.TaskChanges;

const reads = ["get", "list", "ready", "counts", "overview", "forecast", "history", "countPurges"];
const ownMessages = ["peekInbox", "markRead"];

// No list has `metadata`, because the worker acts on some keys of it.

/** Not the subject or description, which say what the work is judged by. */
const ownChanges: Change[] = ["note", "result", "status", "hold", "activeForm", "addBlockedBy"];

/** Not the status, since a task is completed only through the check. */
const addedChanges: Change[] = [
  ...(["note", "subject", "description", "activeForm", "priority", "hold"] as const),
  ...(["addBlockedBy", "removeBlockedBy", "addBlocks", "removeBlocks", "parent"] as const),
  ...(["labels", "addLabels", "removeLabels"] as const),
];

const newFields: (keyof input.PlannedTask)[] = [
  ...([
    "key",
    "subject",
    "description",
    "activeForm",
    "priority",
    "labels",
    "hold",
    "owner",
  ] as const),
  ...(["blockedBy", "blocks", "parent"] as const),
];

/** What the run of some tasks may do with the list. Whatever is not named here is refused. */
export class TaskPermissions {
  readonly #own: ReadonlySet<TaskId>;
  readonly #added = new Set<TaskId>();

  constructor(taskIds: readonly TaskId[]) {
    this.#own = new Set(taskIds);
  }

  /** Makes the call if it is allowed. The list validates the arguments as it does anyone's. */
  async call(list: TaskList, { method, args }: Request): Promise<unknown> {
    const [first, second] = args;
    const call = (): unknown => Reflect.apply(Reflect.get(list, method), list, args);
    if (reads.includes(method) || ownMessages.includes(method)) return call();
    switch (method) {
      case "create":
      case "plan": {
        for (const task of [first].flat()) {
          const other = Object.keys(Object(task)).find(
            (name) => !newFields.some((each) => each === name),
          );
          if (other) throw createRefusal(`add a task with ${other}`);
        }
        const created = await call();
        for (const { id } of [created].flat() as { id: TaskId }[]) this.#added.add(id);
        return created;
      }
      case "note":
        await this.#assertMayUpdate(list, first, { note: second });
        break;
      case "update":
        await this.#assertMayUpdate(list, first, second);
        break;
      case "updateMany":
        for (const { id, changes } of field.parse(input.taskUpdates, first, "updates")) {
          await this.#assertMayUpdate(list, id, changes);
        }
        break;
      case "delete":
      case "deleteMany":
        if (Object.values(second ?? {}).some(Boolean)) throw createRefusal("purge or force");
        for (const id of [first].flat())
          await this.#assertMayUpdate(list, id, { status: "deleted" });
        break;
      case "complete":
        await this.#assertMayUpdate(list, first, { ...Object(second), status: "completed" });
        break;
      case "ask":
      case "release":
      case "releaseMany":
        for (const id of [first].flat().map(parseId)) {
          if (!this.#own.has(id)) throw createRefusal(`do that to task #${id}`);
        }
        break;
      default:
        throw createRefusal("do that");
    }
    return call();
  }

  async #assertMayUpdate(list: TaskList, reference: unknown, given: unknown): Promise<void> {
    const id = parseId(reference);
    const { force, ...changes } = field.parse(input.taskChanges, given, "changes");
    if (force) throw createRefusal("force a change");
    const allowed = await this.#listAllowed(list, id, changes);
    for (const [name, value] of Object.entries(changes)) {
      if (value === undefined || allowed.includes(name as Change)) continue;
      throw createRefusal(`change the ${name} of task #${id}`);
    }
  }

  async #listAllowed(list: TaskList, id: TaskId, changes: input.TaskChanges): Promise<Change[]> {
    const isDeletion = changes.status === "deleted";
    if (this.#own.has(id)) {
      // Agents give their own name when they start a task, and none when they give it back.
      const isOwnName = changes.owner === "" || changes.owner === list.agent;
      return isDeletion ? [] : [...ownChanges, ...(isOwnName ? ["owner" as const] : [])];
    }
    if (this.#added.has(id)) return isDeletion ? ["status"] : addedChanges;
    for (const own of this.#own) {
      for (let task = await list.get(own); task?.parent; task = await list.get(task.parent)) {
        if (task.parent === id) return ["note"];
      }
    }
    return [];
  }
}

export function createRefusal(action: string): TaskError {
  return new TaskError(
    "needs_person",
    `A task in the sandbox cannot ${action}. It can read the list, add tasks, add a note to itself or its parents, ask a question, and finish itself.`,
  );
}

function parseId(reference: unknown): TaskId {
  return field.parse(field.taskId, reference, "id");
}
