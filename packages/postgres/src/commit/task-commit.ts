import type { Commit, StoredTask } from "@tasks/core/store";
import { encodeMessages } from "../mailbox.js";
import { randomToken } from "../random-token.js";
import { toColumns } from "../task-rows.js";
import {
  affectsOtherTasks,
  type CommitContext,
  collectHolders,
  hasLabels,
  isInHistory,
  type PreparedCommit,
} from "./prepared-commit.js";

/** The task that a commit changes, if it changes only one and so needs only a shared lock. */
export function findSingleTask({ writes, history }: Commit): StoredTask | undefined {
  return writes.length === 1 && history.length <= 1 ? writes[0] : undefined;
}

/** A commit that changes one task and none of its links. */
export function prepareTaskCommit(
  { list, heartbeat, commit, reader }: CommitContext,
  task: StoredTask,
): PreparedCommit {
  const version = randomToken();
  const row = JSON.stringify(toColumns(task, reader.getVersion(task.id)));
  const entry = commit.history[0] ? JSON.stringify(commit.history[0]) : null;
  const holders = collectHolders([task], heartbeat);
  return {
    async send({ runLast }) {
      const [outcome] = await runLast(
        (sql) => sql`
          select tasks.commit_task(
            ${list}, ${version}, ${row}::text::json, ${entry},
            ${affectsOtherTasks(task, reader)}, ${hasLabels(task.id, task, reader)},
            ${encodeMessages(commit.messages)}::text::json,
            ${holders.others}::text[], ${holders.own}, ${heartbeat.timeoutMs}
          ) as committed`,
      );
      return outcome?.committed;
    },
    wasCommitted: (connection) => isInHistory(connection, list, task.id, version),
  };
}
