import { firstReadyNotOnOffer, hasOwnedToOffer } from "./claiming.js";
import { readyToWrite } from "./committing.js";
import { byIndex } from "./planning.js";

// Of two equal keys in JSON the last counts, so the new fields are only appended.
const startedBody = `concat(left(body, -1), ',"startedAt":', moment, ',', substr(fields, 2))`;

/** Our own holder is in good time, and none that may be gone has a task to hand out. */
const areHoldersSound = `(
  select bool_or(name = own_holder and expires_at > statement_timestamp() + lapse / 2) and bool_and(
    (expires_at > statement_timestamp() and array_position(dead, name) is null) is true
    or not tasks.holds_workable(name)
  )
  from tasks.holders where list = the_list
)`;

/**
 * A plain claim in one statement. It takes the first ready task, and only when `next_for` would
 * have nothing else to consider and nobody has edited the row by hand. Otherwise it gives no rows.
 */
export const taking = `
create function tasks.take_ready(
  the_list text, agent text, own_holder text, dead text[], new_version bigint, the_receipt uuid,
  fields text, new_entry text
) returns setof tasks.answer language plpgsql ${byIndex} set lock_timeout = '15s' as $$
declare
  moment text :=
    concat('"', to_char(statement_timestamp() at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MSZ'), '"');
  task record;
begin
  with taken as (
    update tasks.tasks set
      version = new_version, body = ${startedBody}, checksum = hashtext(${startedBody}),
      pending = false, owner = agent, holder = own_holder
    where ${readyToWrite} and list = the_list and checksum = hashtext(body)
      and id = (select id from (${firstReadyNotOnOffer("true")}) ready)
      and not ${hasOwnedToOffer} and ${areHoldersSound}
    returning id, body, subject, labels <> '{}' or neighbours <> '{}' as has_more
  )
  insert into tasks.history (list, id, version, receipt, entry)
  select the_list, id, new_version, the_receipt,
    concat('{"taskId":"', id, '","subject":', subject, ',"at":', moment, ',', substr(new_entry, 2))
  from taken returning id, (select body from taken), (select has_more from taken) into task;
  if task.has_more then
    perform tasks.requeue_by_label(the_list, array[task.id]);
    return query select * from tasks.get_around(the_list, task.id);
  elsif found then
    -- The revision is not looked up. This one equals no other, so a further read starts afresh.
    return next (null::bigint, -1::bigint, floor(date_part('epoch', clock_timestamp()) * 1000)::text);
    return next (task.id, new_version, task.body);
  end if;
end $$;

create function tasks.holds_workable(the_holder text) returns boolean
language plpgsql stable ${byIndex} as $$
begin
  return exists (select from tasks.tasks where holder = the_holder and workable and not blocked);
end $$;

-- Says which task a take got. If it got none, the receipt is used up, so that it never will.
create function tasks.settle_take(the_list text, the_receipt uuid) returns bigint
language plpgsql as $$
begin
  insert into tasks.history (list, id, version, receipt) values (the_list, -1, 0, the_receipt)
  on conflict do nothing;
  return (select nullif(id, -1) from tasks.history where receipt = the_receipt);
end $$;
`;
