import type { TaskId } from "@tasks/core";
import type { HistoryPage } from "@tasks/core/store";
import { type Database, wholeListExtraMs } from "./connection/database.js";

export async function readHistory(
  database: Database,
  list: string,
  { taskId, limit }: { taskId?: TaskId; limit?: number },
): Promise<HistoryPage> {
  const rows = await database.query((sql) => {
    const matching = sql`
        from tasks.history where list = ${list} and entry is not null
        ${taskId === undefined ? sql`and transaction is not null` : sql`and id = ${taskId}`}`;
    return sql`
        select total, entry from (select count(*) as total ${matching}) counted
        left join (
          select position, entry ${matching} order by position desc limit ${limit ?? null}
        ) newest on true
        order by position`;
  }, wholeListExtraMs);
  return {
    entries: rows.filter(({ entry }) => entry !== null).map(({ entry }) => JSON.parse(entry)),
    total: Number(rows[0]?.total),
  };
}
