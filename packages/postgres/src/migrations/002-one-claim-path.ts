// Removes the claim and the completion that bypassed the rules, and stores messages with the commit.
export const oneClaimPath: string = `
drop function tasks.take_ready, tasks.settle_take, tasks.holds_workable,
  tasks.commit_plain_completion, tasks.commit_task, tasks.commit_list;
alter table tasks.tasks drop column checksum, drop column subject;
delete from tasks.history where id = -1;
alter table tasks.history drop column receipt;

-- The three helpers below run with the planner settings of the commit function that calls them.

-- Replaces a row if it still has the version that the caller read.
create function tasks.replace_task(the_list text, new_version bigint, task tasks.tasks)
returns boolean language plpgsql as $$
begin
  update tasks.tasks set
    version = new_version, body = task.body, archived = task.archived, open = task.open,
    on_hold = task.on_hold, pending = task.pending, workable = task.workable,
    priority = task.priority, labels = task.labels, neighbours = task.neighbours,
    owner = task.owner, holder = task.holder, lease_end = task.lease_end,
    offered_until = '-infinity'
  where list = the_list and id = task.id and version = task.version;
  return found;
end $$;

-- Every holder that an unfinished task names needs a row, or its claims could never expire.
create function tasks.register_holders(
  the_list text, other_holders text[], own_holder text, own_lapse_ms float
) returns void language plpgsql as $$
begin
  -- After a network outage or a sleep, a process may claim before its next heartbeat is due.
  if own_holder is not null and not exists (
    select from tasks.holders
    where list = the_list and name = own_holder and expires_at > clock_timestamp() + lapse / 2
  ) then
    perform tasks.renew(the_list, own_holder, own_lapse_ms);
  end if;
  if other_holders is not null then
    insert into tasks.holders (list, name) select the_list, unnest(other_holders)
    on conflict do nothing;
  end if;
end $$;

create function tasks.store_messages(the_list text, new_messages json)
returns void language plpgsql as $$
begin
  insert into tasks.messages
  select the_list, recipient, id, type, sent_at, body
  from json_populate_recordset(null::tasks.messages, new_messages)
  on conflict (list, recipient, id, type) do update
  set sent_at = excluded.sent_at, body = excluded.body, taken_by = null, taken_at = null;
end $$;

-- Commits a change to one task. Returns false if the task has changed since it was read.
create function tasks.commit_task(
  the_list text, new_version bigint, task_row json, new_entry text, affects_others boolean,
  has_labels boolean, new_messages json, other_holders text[], own_holder text, own_lapse_ms float
) returns boolean language plpgsql
  set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off
  set jit = off set lock_timeout = '15s'
as $$
declare
  task tasks.tasks := json_populate_record(null::tasks.tasks, task_row);
  affected bigint[];
begin
  perform pg_advisory_xact_lock_shared(tasks.lock_of(the_list));
  if affects_others then
    perform from tasks.links where other = task.id and list = the_list limit 1;
    if found then
      affected := tasks.affected_by(the_list, array[task.id]);
      -- If two commits unblock a task between them, the second waits here and then sees both.
      perform from tasks.tasks where list = the_list and id = any(affected)
      order by id for no key update;
    end if;
  end if;
  if not tasks.replace_task(the_list, new_version, task) then return false; end if;
  insert into tasks.history (list, id, version, entry)
  values (the_list, task.id, new_version, new_entry);
  if affected is not null then perform tasks.update_blocked(the_list, affected); end if;
  if has_labels then perform tasks.requeue_by_label(the_list, array[task.id]); end if;
  if new_messages is not null then perform tasks.store_messages(the_list, new_messages); end if;
  perform tasks.register_holders(the_list, other_holders, own_holder, own_lapse_ms);
  return tasks.make_durable();
end $$;

-- Commits any other change. Returns false if the list's revision or a written task has changed.
create function tasks.commit_list(
  the_list text, new_version bigint, seen_revision bigint, seen_ids bigint[],
  seen_versions bigint[], added json, replaced json, deleted bigint[], relinked bigint[],
  new_links json, affecting bigint[], labelled bigint[], entry_ids bigint[], entries text[],
  purged bigint[], redacted bigint[], redacted_entries jsonb, new_highest_id bigint, growth integer,
  new_messages json, other_holders text[], own_holder text, own_lapse_ms float
) returns boolean language plpgsql
  set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off
  set jit = off set lock_timeout = '15s' set work_mem = '64MB'
as $$
declare
  task tasks.tasks;
begin
  -- The first lock blocks only other list commits. The second blocks task commits as well.
  perform pg_advisory_xact_lock(tasks.turn_of(the_list));
  perform pg_advisory_xact_lock(tasks.lock_of(the_list));
  if seen_revision <> coalesce((select revision from tasks.lists where name = the_list), 0)
    or not tasks.is_current(the_list, seen_ids, seen_versions)
  then
    return false;
  end if;

  insert into tasks.lists as l values (the_list, 1, new_highest_id, growth)
  on conflict (name) do update set revision = l.revision + 1,
    highest_id = greatest(l.highest_id, new_highest_id), size = l.size + growth;

  insert into tasks.tasks
  select the_list, id, new_version, body, archived, open, on_hold, pending, workable, priority,
    labels, neighbours, owner, holder, lease_end, blocked, holds_back
  from json_populate_recordset(null::tasks.tasks, added);
  for task in select * from json_populate_recordset(null::tasks.tasks, replaced) loop
    perform tasks.replace_task(the_list, new_version, task);
  end loop;
  delete from tasks.tasks where list = the_list and id = any(deleted);

  delete from tasks.links where id = any(relinked) and list = the_list;
  insert into tasks.links
  select the_list, id, kind, other from json_populate_recordset(null::tasks.links, new_links);
  perform tasks.update_blocked(the_list, tasks.affected_by(the_list, affecting));
  perform tasks.requeue_by_label(the_list, labelled);

  insert into tasks.history (list, id, version, entry)
  select the_list, id, new_version, entry from unnest(entry_ids, entries) e (id, entry);
  if new_messages is not null then perform tasks.store_messages(the_list, new_messages); end if;
  if cardinality(purged) > 0 then
    delete from tasks.messages where list = the_list and id = any(purged);
    update tasks.history set entry = redacted_entries ->> position::text
    where id = any(redacted) and list = the_list and redacted_entries ? position::text;
  end if;
  perform tasks.register_holders(the_list, other_holders, own_holder, own_lapse_ms);
  return tasks.make_durable();
end $$;
`;
