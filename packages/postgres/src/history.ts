import type { HistoryFilter, HistoryPage } from "@tasks/core/store";
import { type Database, wholeListExtraMs } from "./connection/database.js";

export async function readHistory(
  database: Database,
  list: string,
  { taskId, purgesOnly, limit }: HistoryFilter,
): Promise<HistoryPage> {
  const rows = await database.query((sql) => {
    const matching = sql`
        from tasks.history where list = ${list} and entry is not null
        ${purgesOnly ? sql`and entry like '%"action":"deleted"}'` : sql``}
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
