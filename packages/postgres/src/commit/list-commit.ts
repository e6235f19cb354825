import type { TaskId } from "@tasks/core";
import {
  type Commit,
  isBlocked,
  isReadable,
  redactEntry,
  type StoredTask,
} from "@tasks/core/store";
import type { Queryable } from "../connection/database.js";
import { encodeMessages } from "../mailbox.js";
import { randomToken } from "../random-token.js";
import type { Reader } from "../reader.js";
import { toColumns, toLinkRows } from "../task-rows.js";
import {
  affectsOtherTasks,
  type CommitContext,
  collectHolders,
  hasLabels,
  isInHistory,
  type PreparedCommit,
} from "./prepared-commit.js";

/** A commit that adds, removes or links tasks, or changes several. */
export async function prepareListCommit(
  { list, heartbeat, commit, reader }: CommitContext,
  connection: Queryable,
): Promise<PreparedCommit> {
  const { writes, deletions, purges } = commit;
  const version = randomToken();
  const ids = [...writes.map(({ id }) => id), ...deletions];
  const isNew = ({ id }: StoredTask): boolean => !reader.rows.get(id);
  const relinked = writes.filter((task) => changesLinks(task, reader));
  const affecting = writes.filter((task) => affectsOtherTasks(task, reader));
  const toRow = (task: StoredTask): object => toColumns(task, reader.getVersion(task.id));

  // The database recomputes `blocked`. A correct guess saves it from writing each new row twice.
  const written = new Map(writes.map((task) => [task.id, task]));
  const toNewRow = (task: StoredTask): object => {
    const blocked = isBlocked({ ...task, parent: undefined }, written);
    return { ...toRow(task), blocked, holds_back: blocked };
  };
  const added = JSON.stringify(writes.filter(isNew).map(toNewRow));
  const rewritten = JSON.stringify(writes.filter((task) => !isNew(task)).map(toRow));
  const links = JSON.stringify(relinked.flatMap(toLinkRows));
  const history = toHistoryRows(commit);
  const holders = collectHolders(writes, heartbeat);
  const redacted = [...purges, ...commit.resultPurges];
  const redactedEntries = purges.length > 0 ? await redactHistory(connection, list, commit) : {};

  const wasWorking = (id: TaskId): boolean => {
    const before = reader.getEntry(id);
    return isReadable(before) ? !before.archived : before !== undefined;
  };
  const growth = writes.filter(({ archived }) => !archived).length - ids.filter(wasWorking).length;
  const highestId = ids.reduce((max, id) => Math.max(max, Number(id)), commit.highestId ?? 0);
  const withDeletions = (tasks: StoredTask[]): TaskId[] => [
    ...new Set([...tasks.map(({ id }) => id), ...deletions]),
  ];
  return {
    async send({ runLast }) {
      const [outcome] = await runLast(
        (sql) => sql`
          select tasks.commit_list(
            ${list}, ${version}, ${reader.state?.revision ?? null},
            ${ids}::bigint[], ${ids.map((id) => reader.getVersion(id))}::bigint[],
            ${added}::text::json, ${rewritten}::text::json, ${deletions}::bigint[],
            ${withDeletions(relinked.filter((task) => !isNew(task)))}::bigint[],
            ${links}::text::json, ${withDeletions([...affecting, ...relinked])}::bigint[],
            ${ids.filter((id) => hasLabels(id, written.get(id), reader))}::bigint[],
            ${history.ids}::bigint[], ${history.entries}::text[],
            ${purges}::bigint[], ${redacted}::bigint[], ${JSON.stringify(redactedEntries)}::text::jsonb,
            ${highestId}, ${growth}, ${encodeMessages(commit.messages)}::text::json,
            ${holders.others}::text[], ${holders.own}, ${heartbeat.timeoutMs}
          ) as committed`,
        // Allow one more second for each megabyte.
        (added.length + rewritten.length + links.length) >> 10,
      );
      return outcome?.committed;
    },
    wasCommitted: (connection) => isInHistory(connection, list, history.ids[0] ?? null, version),
  };
}

/** The commit's entries, and an empty one for each other task that it touches. */
function toHistoryRows({ writes, deletions, history }: Commit): {
  ids: TaskId[];
  entries: (string | null)[];
} {
  const recorded = history.map(({ taskId }) => taskId);
  const isRecorded = new Set(recorded);
  const bare = [...writes.map(({ id }) => id), ...deletions].filter((id) => !isRecorded.has(id));
  return {
    ids: recorded.concat(bare),
    entries: [...history.map((entry) => JSON.stringify(entry)), ...bare.map(() => null)],
  };
}

/** The history entries that a purge rewrites, by position. */
async function redactHistory(
  { run }: Queryable,
  list: string,
  commit: Commit,
): Promise<Record<string, string>> {
  const ids = [...commit.purges, ...commit.resultPurges];
  const rows = await run(
    (sql) => sql`
      select position, entry from tasks.history
      where id = any(${ids}::bigint[]) and list = ${list} and entry is not null`,
  );
  return Object.fromEntries(
    rows.map(({ position, entry }) => [
      position,
      JSON.stringify(redactEntry(JSON.parse(entry), commit)),
    ]),
  );
}

function changesLinks(task: StoredTask, reader: Reader): boolean {
  const before = reader.getEntry(task.id);
  const describeLinks = ({ blockedBy, subtasks, parent }: StoredTask): string =>
    `${blockedBy} ${subtasks} ${parent}`;
  return !isReadable(before) || describeLinks(before) !== describeLinks(task);
}
