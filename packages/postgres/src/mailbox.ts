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
      return [JSON.stringify(key), { ...key, body: JSON.stringify(message) }];
    }),
  );
  await database.query(
    (sql) => sql`
      insert into tasks.messages
      select ${list}, recipient, id, type, body
      from json_populate_recordset(null::tasks.messages, ${JSON.stringify([...rows.values()])}::text::json)
      on conflict (list, recipient, id, type)
      do update set body = excluded.body, taken_by = null, taken_at = null`,
  );
}

/** The token lets a repeat of the statement take the same messages again. */
export async function takeMessages(
  database: Database,
  list: string,
  agent: string,
): Promise<Message[]> {
  const token = randomToken();
  const rows = await database.query(
    (sql) => sql`
      with cleared as (
        delete from tasks.messages
        where list = ${list} and recipient = ${keyOf(agent)}
          and taken_at < now() - interval '1 hour' and taken_by <> ${token}
      )
      update tasks.messages set taken_by = ${token}, taken_at = now()
      where list = ${list} and recipient = ${keyOf(agent)} and coalesce(taken_by, ${token}) = ${token}
      returning body`,
  );
  return rows
    .map(({ body }): Message => JSON.parse(body))
    .sort((a, b) => a.at.localeCompare(b.at) || Number(a.taskId) - Number(b.taskId));
}
