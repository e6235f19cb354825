import type { Message } from "@tasks/core/store";
import type { Database } from "./connection/database.js";
import { randomToken } from "./random-token.js";
import { escapeText } from "./task-rows.js";

/** The rows of `tasks.messages` as JSON. Of two messages with the same key, the later one wins. */
export function encodeMessages(messages: Message[]): string | null {
  const rows = new Map(
    messages.map((message) => {
      const key = { recipient: escapeText(message.to), id: message.taskId, type: message.type };
      return [JSON.stringify(key), { ...key, sent_at: message.at, body: JSON.stringify(message) }];
    }),
  );
  return rows.size > 0 ? JSON.stringify([...rows.values()]) : null;
}

export async function readMessages(
  database: Database,
  list: string,
  agent: string,
  limit?: number,
): Promise<Message[]> {
  const rows = await database.query(
    (sql) => sql`
      select body from tasks.messages
      where list = ${list} and recipient = ${escapeText(agent)} and taken_by is null
      order by sent_at, id limit ${limit ?? null}`,
  );
  return rows.map(({ body }): Message => JSON.parse(body));
}

/** A row is only marked at first, so that a retry after a lost reply returns the same messages. */
export async function deleteMessages(
  database: Database,
  list: string,
  agent: string,
  messages: Message[],
): Promise<Message[]> {
  const token = randomToken();
  const bodies = messages.map((message) => JSON.stringify(message));
  const rows = await database.query(
    (sql) => sql`
      with expired as (
        delete from tasks.messages
        where list = ${list} and recipient = ${escapeText(agent)}
          and taken_at < now() - interval '1 hour' and taken_by <> ${token}
      )
      update tasks.messages set taken_by = ${token}, taken_at = now()
      where list = ${list} and recipient = ${escapeText(agent)} and body = any(${bodies}::text[])
        and coalesce(taken_by, ${token}) = ${token}
      returning body`,
  );
  const deleted = new Set(rows.map(({ body }) => body));
  return messages.filter((_, at) => deleted.has(bodies[at]));
}
