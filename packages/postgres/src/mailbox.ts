import type { Message } from "@tasks/core/store";
import { randomToken } from "./commit.js";
import type { Database } from "./database.js";
import { keyOf } from "./task-rows.js";

export async function sendMessages(
  database: Database,
  list: string,
  messages: Message[],
): Promise<void> {
  const rows = new Map(
    messages.map((message) => {
      const key = { recipient: keyOf(message.to), id: message.taskId, type: message.type };
      return [JSON.stringify(key), { ...key, sent_at: message.at, body: JSON.stringify(message) }];
    }),
  );
  await database.query(
    (sql) => sql`
      insert into tasks.messages
      select ${list}, recipient, id, type, sent_at, body
      from json_populate_recordset(null::tasks.messages, ${JSON.stringify([...rows.values()])}::text::json)
      on conflict (list, recipient, id, type)
      do update set sent_at = excluded.sent_at, body = excluded.body,
        taken_by = null, taken_at = null`,
  );
}

/** The token lets a repeat of the statement take the same messages again. */
export async function takeMessages(
  database: Database,
  list: string,
  agent: string,
  limit?: number,
): Promise<Message[]> {
  const token = randomToken();
  const rows = await database.query(
    (sql) => sql`
      with cleared as (
        delete from tasks.messages
        where list = ${list} and recipient = ${keyOf(agent)}
          and taken_at < now() - interval '1 hour' and taken_by <> ${token}
      ), chosen as materialized (
        select id, type from tasks.messages
        where list = ${list} and recipient = ${keyOf(agent)}
          and coalesce(taken_by, ${token}) = ${token}
        order by taken_by, sent_at, id limit ${limit ?? null} for update
      ), taken as (
        update tasks.messages set taken_by = ${token}, taken_at = now()
        where list = ${list} and recipient = ${keyOf(agent)} and (id, type) in (table chosen)
        returning *
      )
      select body from taken order by sent_at, id`,
  );
  return rows.map(({ body }): Message => JSON.parse(body));
}
