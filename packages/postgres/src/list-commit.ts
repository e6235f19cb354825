import type { TaskId } from "@tasks/core";
import {
  type Commit,
  isBlocked,
  isReadable,
  type StoredTask,
  withoutContent,
} from "@tasks/core/store";
import {
  changesWhatItHoldsBack,
  hasLabels,
  holdersOf,
  isInHistory,
  type Preparation,
  type PreparedCommit,
  randomToken,
} from "./commit.js";
import type { Line } from "./database.js";
import type { Reader } from "./reader.js";
import { columnsOf, linksOf } from "./task-rows.js";

/** A commit that adds, removes or links tasks, or changes several. */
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

function changesLinks(task: StoredTask, reader: Reader): boolean {
  const before = reader.entryOf(task.id);
  const shapeOf = ({ blockedBy, subtasks, parent }: StoredTask): string =>
    `${blockedBy} ${subtasks} ${parent}`;
  return !isReadable(before) || shapeOf(before) !== shapeOf(task);
}
