import type { HistoryEntry, HistoryFilter, HistoryPage } from "@tasks/core/store";
import { splitBySize } from "./batches.js";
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

export async function scanHistory(
  database: Database,
  list: string,
  visit: (entry: HistoryEntry) => void,
): Promise<void> {
  // Arrays take far less memory than a row object for each entry.
  const [all] = await database.query(
    (sql) => sql`
      select json_agg(id order by position)::text as ids,
        json_agg(position order by position)::text as positions,
        json_agg(octet_length(entry) order by position)::text as sizes
      from tasks.history where list = ${list} and entry is not null and transaction is not null`,
    wholeListExtraMs,
  );
  const readColumn = (name: string): number[] => JSON.parse(all?.[name] ?? "[]");
  const [ids, positions] = [readColumn("ids"), readColumn("positions")];
  for (const [start, end] of splitBySize(readColumn("sizes"))) {
    // The ids are there for the index: `position` has none.
    const rows = await database.query(
      (sql) => sql`
        select entry from tasks.history
        where list = ${list} and entry is not null
          and id = any(${ids.slice(start, end).map(String)}::bigint[])
          and position = any(${positions.slice(start, end).map(String)}::bigint[])
        order by position`,
      wholeListExtraMs,
    );
    for (const { entry } of rows) visit(JSON.parse(entry));
  }
}
