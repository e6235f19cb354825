import { type Commit, isOpen, isReadable, type StoredTask } from "@tasks/core/store";
import type { Row } from "postgres";
import {
  changesWhatItHoldsBack,
  hasLabels,
  holdersOf,
  isInHistory,
  type Preparation,
  type PreparedCommit,
  randomToken,
} from "./commit.js";
import type { Statement } from "./database.js";
import type { Reader } from "./reader.js";
import { columnsOf } from "./task-rows.js";

/** The task that a commit changes, if it changes only that and needs no more than a shared lock. */
export function loneTaskOf({ writes, history }: Commit): StoredTask | undefined {
  return writes.length === 1 && history.length <= 1 ? writes[0] : undefined;
}

/** A commit that changes one task and none of its links. */
export function prepareTaskCommit(
  { list, holder, commit, reader }: Preparation,
  task: StoredTask,
): PreparedCommit {
  const [seenVersion, version] = [reader.versionOf(task.id), randomToken()];
  const row = { id: task.id, version, body: JSON.stringify(task) };
  const entry = commit.history[0] ? JSON.stringify(commit.history[0]) : null;
  const recalled = reader.recalled.filter(({ id }) => id !== task.id);
  const seenIds = recalled.length > 0 ? recalled.map(({ id }) => id) : null;
  const holders = holdersOf([task], holder);
  const isLabelled = hasLabels(task.id, task, reader);
  const inFull: Statement<Row[]> = (sql) => sql`
    select tasks.commit_task(
      ${list}, ${version}, ${JSON.stringify(columnsOf(task, seenVersion))}::text::json,
      ${row.body}, ${entry}, ${changesWhatItHoldsBack(task, reader)}, ${isLabelled},
      ${seenIds}::bigint[], ${seenIds && recalled.map((seen) => seen.version)}::bigint[],
      ${holders.others}::text[], ${holders.own}, ${holder.lapseMs}
    ) as made`;
  const inShort: Statement<Row[]> = (sql) => sql`
    select tasks.commit_plain_completion(
      ${list}, ${task.id}, ${seenVersion}, ${version}, ${row.body}, ${entry}
    ) as made`;
  const isPlain = !isLabelled && !seenIds && isPlainCompletion(task, reader);
  return {
    ownRow: holders.own ? row : undefined,
    async send({ run, runLast }) {
      return (isPlain && (await run(inShort))[0]?.made) || (await runLast(inFull))[0]?.made;
    },
    wasMade: (line) => isInHistory(line, list, task.id, version),
  };
}

/** Whether it frees no other task, and changes no column but those that every completion does. */
function isPlainCompletion(task: StoredTask, reader: Reader): boolean {
  const before = reader.entryOf(task.id);
  if (!isReadable(before) || before.status !== "in_progress" || isOpen(task)) return false;
  const isLinked = task.blocks.length + task.subtasks.length > 0 || task.parent !== undefined;
  const isEdited = task.subject !== before.subject || task.priority !== before.priority;
  return !(isLinked || isEdited || before.hold || task.hold || task.provisional);
}
