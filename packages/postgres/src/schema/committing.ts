import { byIndex } from "./planning.js";

/**
 * A list has two locks. A commit to one task shares the first, and an exclusive commit has it alone.
 * Exclusive commits take the turn before that, so holding the turn keeps out them and nothing else.
 */
export const locking = `
create function tasks.lock_of(the_list text) returns bigint language sql immutable as $$
  select hashtextextended(the_list, 1952543595)
$$;

create function tasks.turn_of(the_list text) returns bigint language sql immutable as $$
  select ~tasks.lock_of(the_list)
$$;

create function tasks.make_durable() returns boolean language sql as $$
  select current_setting('synchronous_commit') <> 'off'
    or set_config('synchronous_commit', 'on', true) = 'on'
$$;
`;

/** A condition, always true, that readies a statement to change one task. */
export const readyToWrite = `(
  select pg_advisory_xact_lock_shared(tasks.lock_of(the_list)) is not null and tasks.make_durable()
)`;

const rewrite = (body: string): string => `
  update tasks.tasks set
    version = new_version, body = ${body}, checksum = hashtext(${body}), subject = task.subject,
    archived = task.archived, open = task.open, on_hold = task.on_hold, pending = task.pending,
    workable = task.workable, priority = task.priority, labels = task.labels,
    neighbours = task.neighbours, owner = task.owner, holder = task.holder,
    lease_end = task.lease_end, offered_until = '-infinity'
  where list = the_list and id = task.id and version = task.version`;

const noteHolders = `
  -- A holder that is back from a cut or a sleep may claim before its next renewal is due.
  if own_holder is not null and not exists (
    select from tasks.holders
    where list = the_list and name = own_holder and expires_at > clock_timestamp() + lapse / 2
  ) then
    perform tasks.renew(the_list, own_holder, own_lapse_ms);
  end if;
  if holders is not null then
    insert into tasks.holders (list, name) select the_list, unnest(holders) on conflict do nothing;
  end if;`;

/**
 * A commit is one statement, which is made only if the tasks still have the versions that were
 * read. It says whether it is made.
 */
export const committing = `
-- A version of 0 stands for a task that does not exist.
create function tasks.is_current(the_list text, ids bigint[], versions bigint[]) returns boolean
language plpgsql stable ${byIndex} as $$
begin
  return not exists (
    select from unnest(ids, versions) seen (id, version)
    where version <> coalesce(
      (select t.version from tasks.tasks t where t.list = the_list and t.id = seen.id), 0
    )
  );
end $$;

create function tasks.commit_task(
  the_list text, new_version bigint, task_row json, new_body text, new_entry text,
  affects_others boolean, has_labels boolean, seen_ids bigint[], seen_versions bigint[],
  holders text[], own_holder text, own_lapse_ms float
) returns boolean language plpgsql ${byIndex} set lock_timeout = '15s' as $$
declare
  task tasks.tasks := json_populate_record(null::tasks.tasks, task_row);
  affected bigint[];
begin
  perform pg_advisory_xact_lock_shared(tasks.lock_of(the_list));
  if affects_others then
    perform from tasks.links where other = task.id and list = the_list limit 1;
    if found then
      affected := tasks.affected_by(the_list, array[task.id]);
      -- Of two commits that free a task between them, the second waits here and then sees both.
      perform from tasks.tasks where list = the_list and id = any(affected)
      order by id for no key update;
    end if;
  end if;
  if seen_ids is not null then
    -- Locked first, so that a repeat never says no while the first sending can still be made.
    perform from tasks.tasks where list = the_list and id = task.id for no key update;
    if not tasks.is_current(the_list, seen_ids, seen_versions) then return false; end if;
  end if;
  ${rewrite("new_body")};
  if not found then return false; end if;
  insert into tasks.history (list, id, version, entry)
  values (the_list, task.id, new_version, new_entry);
  if affected is not null then perform tasks.update_blocked(the_list, affected); end if;
  if has_labels then perform tasks.requeue_by_label(the_list, array[task.id]); end if;
  ${noteHolders}
  return tasks.make_durable();
end $$;

-- The completion of a task that nothing else rests on: the commonest commit, in the fewest steps.
-- It also says no if one does after all, by an imported edge that shows only at the other end.
create function tasks.commit_plain_completion(
  the_list text, the_id bigint, old_version bigint, new_version bigint, new_body text, new_entry text
) returns boolean language plpgsql ${byIndex} set lock_timeout = '15s' as $$
begin
  with rewritten as (
    update tasks.tasks set
      version = new_version, body = new_body, checksum = hashtext(new_body), open = false,
      workable = false, owner = null, holder = null, lease_end = null
    where list = the_list and id = the_id and version = old_version and ${readyToWrite}
      and not exists (select from tasks.links where other = the_id and list = the_list)
    returning id
  )
  insert into tasks.history (list, id, version, entry)
  select the_list, id, new_version, new_entry from rewritten;
  return found;
end $$;

create function tasks.commit_list(
  the_list text, new_version bigint, seen_revision bigint, seen_ids bigint[],
  seen_versions bigint[], added json, rewritten json, deleted bigint[], relinked bigint[],
  new_links json, affecting bigint[], labelled bigint[], entry_ids bigint[], entries text[],
  purged bigint[], blanked json, new_highest_id bigint, growth integer, holders text[],
  own_holder text, own_lapse_ms float
) returns boolean language plpgsql ${byIndex} set lock_timeout = '15s' set work_mem = '64MB' as $$
declare
  task tasks.tasks;
begin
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
  select the_list, id, new_version, body, hashtext(body), subject, archived, open, on_hold, pending,
    workable, priority, labels, neighbours, owner, holder, lease_end, blocked, holds_back
  from json_populate_recordset(null::tasks.tasks, added);
  for task in select * from json_populate_recordset(null::tasks.tasks, rewritten) loop
    ${rewrite("task.body")};
  end loop;
  delete from tasks.tasks where list = the_list and id = any(deleted);

  delete from tasks.links where id = any(relinked) and list = the_list;
  insert into tasks.links
  select the_list, id, kind, other from json_populate_recordset(null::tasks.links, new_links);
  perform tasks.update_blocked(the_list, tasks.affected_by(the_list, affecting));
  perform tasks.requeue_by_label(the_list, labelled);

  if cardinality(purged) > 0 then
    delete from tasks.messages where list = the_list and id = any(purged);
    update tasks.history set entry = blanked ->> position::text
    where id = any(purged) and list = the_list;
  end if;
  insert into tasks.history (list, id, version, entry)
  select the_list, id, new_version, entry from unnest(entry_ids, entries) e (id, entry);
  ${noteHolders}
  return tasks.make_durable();
end $$;
`;
