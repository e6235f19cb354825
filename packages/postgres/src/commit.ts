import { randomInt } from "node:crypto";
import type { TaskId } from "@tasks/core";
import {
  type Commit,
  isBlocked,
  isOpen,
  isReadable,
  type StoredTask,
  withoutContent,
} from "@tasks/core/store";
import type { Row } from "postgres";
import type { Line, Statement } from "./database.js";
import type { Holder } from "./holder.js";
import type { Reader } from "./reader.js";
import { columnsOf, holderOf, linksOf, type TaskRow } from "./task-rows.js";

/**
 * A commit that is ready to send. It may be sent any number of times: the first to arrive changes
 * the versions that the rest depend on, and the rest are refused.
 */
export interface PreparedCommit {
  /** What it writes, if that is one task which this store holds. */
  ownRow?: TaskRow;
  /** False when the list has changed since it was read. */
  send(line: Line): Promise<boolean>;
  /** Whether an earlier sending was made. Ask once a later one has been refused. */
  wasMade(line: Line): Promise<boolean>;
}

interface Preparation {
  list: string;
  holder: Holder;
  commit: Commit;
  reader: Reader;
}

export function randomToken(): string {
  return String(randomInt(1, 2 ** 48));
}

/** The task that a commit changes, if it changes only that and needs no more than a shared lock. */
export function loneTaskOf({ writes, history }: Commit): StoredTask | undefined {
  return writes.length === 1 && history.length <= 1 ? writes[0] : undefined;
}

/** A commit that changes one task and none of its links. */
export function prepareTaskCommit(
  { list, holder, commit, reader }: Preparation,
  task: StoredTask,
): PreparedCommit {
  const version = randomToken();
  const columns = JSON.stringify(columnsOf(task, reader.versionOf(task.id)));
  const row = { id: task.id, version, body: JSON.stringify(task) };
  const entry = commit.history[0] ? JSON.stringify(commit.history[0]) : null;
  const recalled = reader.recalled.filter(({ id }) => id !== task.id);
  const seenIds = recalled.length > 0 ? recalled.map(({ id }) => id) : null;
  const holders = holdersOf([task], holder);
  const isLabelled = hasLabels(task.id, task, reader);
  const isPlain = !(isLabelled || seenIds || holders.own || holders.others || task.blocks.length);
  const statement: Statement<Row[]> = isPlain
    ? (sql) => sql`
        select tasks.commit_plain_task(
          ${list}, ${version}, json_populate_record(null::tasks.tasks, ${columns}::text::json),
          ${row.body}, ${entry}
        ) as made`
    : (sql) => sql`
        select tasks.commit_task(
          ${list}, ${version}, json_populate_record(null::tasks.tasks, ${columns}::text::json),
          ${row.body}, ${entry}, ${changesWhatItHoldsBack(task, reader)}, ${isLabelled},
          ${seenIds}::bigint[], ${seenIds && recalled.map((seen) => seen.version)}::bigint[],
          ${holders.others}::text[], ${holders.own}, ${holder.lapseMs}
        ) as made`;
  return {
    ownRow: holders.own ? row : undefined,
    send: async ({ runLast }) => (await runLast(statement))[0]?.made,
    wasMade: (line) => isInHistory(line, list, task.id, version),
  };
}

export async function prepareListCommit(
  { list, holder, commit, reader }: Preparation,
  line: Line,
): Promise<PreparedCommit> {
  const { writes, deletions, purges } = commit;
  const version = randomToken();
  const ids = [...writes.map(({ id }) => id), ...deletions];
  const isNew = ({ id }: StoredTask): boolean => !reader.rows.get(id);
  const relinked = writes.filter((task) => changesLinks(task, reader));
  const affecting = writes.filter((task) => changesWhatItHoldsBack(task, reader));
  const rowOf = (task: StoredTask): object => ({
    ...columnsOf(task, reader.versionOf(task.id)),
    body: JSON.stringify(task),
  });

  // The database works out what is blocked. A good guess spares it writing each new row twice.
  const written = new Map(writes.map((task) => [task.id, task]));
  const newRowOf = (task: StoredTask): object => {
    const blocked = isBlocked({ ...task, parent: undefined }, written);
    return { ...rowOf(task), blocked, holds_back: blocked };
  };
  const added = JSON.stringify(writes.filter(isNew).map(newRowOf));
  const rewritten = JSON.stringify(writes.filter((task) => !isNew(task)).map(rowOf));
  const links = JSON.stringify(relinked.flatMap(linksOf));
  const history = historyOf(commit);
  const holders = holdersOf(writes, holder);
  const blanked = JSON.stringify(purges.length > 0 ? await blankedHistory(line, list, purges) : {});

  const wasWorking = (id: TaskId): boolean => {
    const before = reader.entryOf(id);
    return isReadable(before) ? !before.archived : before !== undefined;
  };
  const growth = writes.filter(({ archived }) => !archived).length - ids.filter(wasWorking).length;
  const highestId = ids.reduce((most, id) => Math.max(most, Number(id)), commit.highestId ?? 0);
  const withDeletions = (tasks: StoredTask[]): TaskId[] => [
    ...new Set([...tasks.map(({ id }) => id), ...deletions]),
  ];
  return {
    async send({ runLast }) {
      const [outcome] = await runLast(
        (sql) => sql`
          select tasks.commit_list(
            ${list}, ${version}, ${reader.state?.revision ?? null},
            ${ids}::bigint[], ${ids.map((id) => reader.versionOf(id))}::bigint[],
            ${added}::text::json, ${rewritten}::text::json, ${deletions}::bigint[],
            ${withDeletions(relinked.filter((task) => !isNew(task)))}::bigint[],
            ${links}::text::json, ${withDeletions([...affecting, ...relinked])}::bigint[],
            ${ids.filter((id) => hasLabels(id, written.get(id), reader))}::bigint[],
            ${history.ids}::bigint[], ${history.entries}::text[],
            ${purges}::bigint[], ${blanked}::text::json,
            ${highestId}, ${growth},
            ${holders.others}::text[], ${holders.own}, ${holder.lapseMs}
          ) as made`,
        // A second for each megabyte.
        (added.length + rewritten.length + links.length) >> 10,
      );
      return outcome?.made;
    },
    wasMade: (line) => isInHistory(line, list, history.ids[0] ?? null, version),
  };
}

async function isInHistory(
  { run }: Line,
  list: string,
  id: TaskId | null,
  version: string,
): Promise<boolean> {
  const rows = await run(
    (sql) => sql`
      select from tasks.history where id = ${id} and list = ${list} and version = ${version} limit 1`,
  );
  return rows.length > 0;
}

/** The commit's entries, and an empty one for each other task that it touches. */
function historyOf({ writes, deletions, history }: Commit): {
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

/** What is left of the purged tasks' entries, by position. */
async function blankedHistory(
  { run }: Line,
  list: string,
  ids: TaskId[],
): Promise<Record<string, string>> {
  const rows = await run(
    (sql) => sql`
      select position, entry from tasks.history
      where id = any(${ids}::bigint[]) and list = ${list} and entry is not null`,
  );
  return Object.fromEntries(
    rows.map(({ position, entry }) => [
      position,
      JSON.stringify(withoutContent(JSON.parse(entry))),
    ]),
  );
}

/** The holders that the tasks name. Each must have a row, and our own must not have lapsed. */
function holdersOf(
  tasks: StoredTask[],
  { name }: Holder,
): { own: string | null; others: string[] | null } {
  const names = new Set(tasks.flatMap((task) => holderOf(task) ?? []));
  const own = names.delete(name) ? name : null;
  return { own, others: names.size > 0 ? [...names] : null };
}

function changesWhatItHoldsBack(task: StoredTask, reader: Reader): boolean {
  const before = reader.entryOf(task.id);
  return !isReadable(before) || isOpen(before) !== isOpen(task) || !before.hold !== !task.hold;
}

function changesLinks(task: StoredTask, reader: Reader): boolean {
  const before = reader.entryOf(task.id);
  const shapeOf = ({ blockedBy, subtasks, parent }: StoredTask): string =>
    `${blockedBy} ${subtasks} ${parent}`;
  return !isReadable(before) || shapeOf(before) !== shapeOf(task);
}

/** Whether the task may be in a label's queue, before the commit or after it. */
function hasLabels(id: TaskId, after: StoredTask | undefined, reader: Reader): boolean {
  if (after?.labels.length) return true;
  const before = reader.entryOf(id);
  return isReadable(before) ? before.labels.length > 0 : before !== undefined;
}
