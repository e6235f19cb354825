// Released, so it must not change. docs/internals/postgres.md describes the current schema.
export const initialSchema: string = String.raw`
-- The revision counts exclusive commits, the only ones that write several tasks.
create table tasks.lists (
  name text collate "C" primary key,
  revision bigint not null,
  highest_id bigint not null,
  size integer not null
);

-- The body is the task. It is text because jsonb reorders keys and refuses NUL and lone surrogates.
-- The columns after it only serve to find and take tasks: see task-rows.ts and readiness.ts.
create table tasks.tasks (
  list text collate "C" not null,
  id bigint not null,
  version bigint not null,
  body text not null,
  checksum integer not null,
  subject text not null,
  archived boolean not null,
  open boolean not null,
  on_hold boolean not null,
  pending boolean not null,
  workable boolean not null,
  priority smallint not null,
  labels text[] collate "C" not null,
  neighbours bigint[] not null,
  owner text collate "C",
  holder text collate "C",
  lease_end timestamptz,
  blocked boolean not null,
  holds_back boolean not null default false,
  offered_until timestamptz not null default '-infinity'
) with (fillfactor = 85, autovacuum_vacuum_scale_factor = 0.02);

create unique index tasks_by_id on tasks.tasks (id, list) where id is not null;
create index tasks_queue on tasks.tasks (list, owner, priority, id)
  where pending and workable and not blocked;
create index tasks_owned on tasks.tasks (owner, list) where owner <> '';
create index tasks_held on tasks.tasks (holder) where holder is not null;
create index tasks_leased on tasks.tasks (list, lease_end) where lease_end is not null;
create index tasks_working on tasks.tasks (list) where not archived;
create index tasks_archived on tasks.tasks (list) where archived;

-- The queue once more for each label, so that a rare label is found without a search.
create table tasks.label_queue (
  list text collate "C" not null,
  label text collate "C" not null,
  priority smallint not null,
  id bigint not null
);
create unique index label_queue_in_order on tasks.label_queue (list, label, priority, id)
  where label is not null;
create index label_queue_of_task on tasks.label_queue (id, list) where id is not null;

-- A task names the other as its blocker, its subtask or its parent.
create table tasks.links (
  list text collate "C" not null,
  id bigint not null,
  kind text collate "C" not null,
  other bigint not null
);
create index links_from on tasks.links (id, list, kind) where id is not null;
create index links_to on tasks.links (other, list, kind) where other is not null;

-- It is also how readers learn what changed, so a task written with no entry gets a row with none.
create table tasks.history (
  list text collate "C" not null,
  id bigint not null,
  position bigint generated always as identity,
  transaction xid8 not null default pg_current_xact_id(),
  version bigint not null,
  entry text,
  receipt uuid
);
create unique index history_receipts on tasks.history (receipt) where receipt is not null;
create index history_of_task on tasks.history (id, list) where id is not null;
create index history_feed on tasks.history (list, transaction) where transaction is not null;

-- Every holder that an unfinished task names has a row. One that has ended has no expiry.
create table tasks.holders (
  list text collate "C" not null,
  name text collate "C" not null,
  lapse interval,
  expires_at timestamptz,
  backend integer,
  primary key (list, name)
) with (fillfactor = 50);

-- Since when the server has been answering. A crash or a failover empties an unlogged table, and a
-- clean restart changes the start time.
create unlogged table tasks.uptime (
  server_start timestamptz primary key,
  answering_since timestamptz not null
);

create table tasks.bound_names (
  list text collate "C" not null,
  agent text collate "C" not null,
  holder text collate "C" not null,
  bound_at timestamptz not null,
  primary key (list, agent)
);

-- A taken message stays a while, for a taker whose reply was lost.
create table tasks.messages (
  list text collate "C" not null,
  recipient text collate "C" not null,
  id bigint not null,
  type text collate "C" not null,
  sent_at timestamptz not null,
  body text not null,
  taken_by bigint,
  taken_at timestamptz,
  primary key (list, recipient, id, type)
);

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

-- Nobody can renew while the server is down, so each holder gets its whole time again afterwards.
create view tasks.gone_holders as
select list, name from tasks.holders
where expires_at is null or (
  expires_at < statement_timestamp()
  and lapse < statement_timestamp() - (
    select answering_since from tasks.uptime where server_start = pg_postmaster_start_time()
  )
);

-- A holder that has lapsed comes back, with those of its claims that nobody has taken.
create function tasks.renew(the_list text, the_name text, lapse_ms float) returns void
language sql as $$
  insert into tasks.holders
  select the_list, the_name, lapse, clock_timestamp() + lapse, pg_backend_pid()
  from make_interval(secs => lapse_ms / 1000) lapse
  on conflict (list, name) do update
  set lapse = excluded.lapse, expires_at = excluded.expires_at, backend = excluded.backend
$$;

create function tasks.note_uptime() returns void language plpgsql as $$
begin
  if not exists (select from tasks.uptime where server_start = pg_postmaster_start_time()) then
    insert into tasks.uptime values (pg_postmaster_start_time(), clock_timestamp())
    on conflict do nothing;
  end if;
exception when insufficient_privilege or read_only_sql_transaction then
  -- Reading needs no write access. The next writer will note it.
end $$;

create function tasks.forget_gone_holders(the_list text) returns void language plpgsql as $$
begin
  -- A commit under way may be about to name one of them.
  if not pg_try_advisory_xact_lock(tasks.lock_of(the_list)) then return; end if;
  delete from tasks.holders h
  where list = the_list
    and name in (select name from tasks.gone_holders where list = the_list)
    and not exists (select from tasks.tasks where holder = h.name offset 0);
  delete from tasks.bound_names b
  where list = the_list
    and bound_at < now() - interval '7 days'
    and not exists (select from tasks.holders where list = the_list and name = b.holder);
end $$;

create function tasks.requeue_by_label(the_list text, ids bigint[]) returns void
language plpgsql 
  set plan_cache_mode = force_generic_plan
  set enable_seqscan = off
  set enable_bitmapscan = off
  set jit = off as $$
begin
  delete from tasks.label_queue where id = any(ids) and list = the_list;
  insert into tasks.label_queue
  select list, unnest(labels), priority, id from (
    select * from tasks.tasks where id = any(ids) and list = the_list offset 0
  ) task
  where owner = '' and pending and workable and not blocked
  on conflict do nothing;
end $$;

-- The tasks that a change to these can block or free.
create function tasks.affected_by(the_list text, changed bigint[]) returns bigint[]
language plpgsql stable 
  set plan_cache_mode = force_generic_plan
  set enable_seqscan = off
  set enable_bitmapscan = off
  set jit = off as $$
begin
  return array(
    with recursive
      referrers as (
        select l.id, l.kind from unnest(changed) c,
          lateral (select id, kind from tasks.links where other = c and list = the_list offset 0) l
      ),
      line (id) as (
        (select unnest(changed) union select id from referrers where kind = 'blocker')
        union
        select child.id from line, lateral (
          select id from tasks.links where other = line.id and list = the_list and kind = 'parent'
          offset 0
        ) child
      )
    select id from line union select id from referrers
  );
end $$;

-- A task holds back its descendants while it, or an ancestor, is on hold or has an open blocker.
create function tasks.update_blocked(the_list text, ids bigint[]) returns void
language plpgsql 
  set plan_cache_mode = force_generic_plan
  set enable_seqscan = off
  set enable_bitmapscan = off
  set jit = off as $$
declare
  task record;
  labelled bigint[];
begin
  for task in
    with recursive
      own as materialized (
        select t.id, t.on_hold, t.blocked, t.holds_back, t.labels <> '{}' as has_labels,
          (select other from tasks.links where id = t.id and list = the_list and kind = 'parent')
            as parent,
          exists (
            select from tasks.links l where id = t.id and list = the_list and kind = 'blocker'
              and (select open from tasks.tasks where list = the_list and id = l.other)
          ) as has_blocker,
          exists (
            select from tasks.links l where id = t.id and list = the_list and kind = 'subtask'
              and (select open from tasks.tasks where list = the_list and id = l.other)
          ) as has_subtask
        from tasks.tasks t where list = the_list and id = any(ids)
      ),
      held (id) as (
        (
          select id from own
          where parent not in (select id from own)
            and (select holds_back from tasks.tasks where list = the_list and id = own.parent)
          union
          select child.id from own, lateral (
            select id from tasks.links where other = own.id and list = the_list and kind = 'parent'
            offset 0
          ) child
          where own.on_hold or own.has_blocker
        )
        union
        select child.id from held, lateral (
          select id from tasks.links where other = held.id and list = the_list and kind = 'parent'
          offset 0
        ) child
      )
    select id, has_labels, due.* from own,
      lateral (select id in (select id from held) as is_held offset 0) ancestry,
      lateral (
        select is_held or has_blocker or has_subtask as blocked,
          is_held or has_blocker or on_hold as holds_back
      ) due
    where (own.blocked, own.holds_back) <> (due.blocked, due.holds_back)
  loop
    update tasks.tasks set blocked = task.blocked, holds_back = task.holds_back
    where list = the_list and id = task.id;
    if task.has_labels then labelled := labelled || task.id; end if;
  end loop;
  if labelled is not null then perform tasks.requeue_by_label(the_list, labelled); end if;
end $$;

-- The row about the list has no id. Its version is the revision, and its body has the time and then
-- the holders that are gone, one a line.
create type tasks.answer as (id bigint, version bigint, body text);

create function tasks.state_of(the_list text) returns setof tasks.answer language sql stable as $$
  select null::bigint,
    coalesce((select revision from tasks.lists where name = the_list), 0),
    concat_ws(E'\n',
      floor(date_part('epoch', statement_timestamp()) * 1000)::bigint,
      (select string_agg(name, E'\n') from tasks.gone_holders where list = the_list)
    )
$$;

create function tasks.get(the_list text, ids bigint[]) returns setof tasks.answer
language plpgsql stable 
  set plan_cache_mode = force_generic_plan
  set enable_seqscan = off
  set enable_bitmapscan = off
  set jit = off as $$
begin
  return query
    select * from tasks.state_of(the_list)
    union all
    select id, version, body from tasks.tasks where list = the_list and id = any(ids);
end $$;

create function tasks.get_around(the_list text, the_id bigint) returns setof tasks.answer
language plpgsql stable 
  set plan_cache_mode = force_generic_plan
  set enable_seqscan = off
  set enable_bitmapscan = off
  set jit = off as $$
begin
  return query
    with task as (select * from tasks.tasks where list = the_list and id = the_id)
    select * from tasks.state_of(the_list)
    union all
    select id, version, body from task
    union all
    select id, version, body from tasks.tasks
    where list = the_list and id = any((select neighbours from task)::bigint[]);
end $$;

-- Transactions commit in no order, so what is new is what the earlier snapshot could not yet see.
create function tasks.changed_ids(the_list text, earlier pg_snapshot) returns setof bigint
language plpgsql stable 
  set plan_cache_mode = force_generic_plan
  set enable_seqscan = off
  set enable_bitmapscan = off
  set jit = off as $$
begin
  return query
    select id from tasks.history
    where list = the_list and transaction >= pg_snapshot_xmax(earlier)
      -- A restored dump brings the transaction ids of another server.
      and transaction < pg_snapshot_xmax(pg_current_snapshot())
    union
    select id from pg_snapshot_xip(earlier) under_way, lateral (
      select id from tasks.history where list = the_list and transaction = under_way offset 0
    ) since;
end $$;

-- A task that is no more comes with no body.
create function tasks.changed_since(the_list text, earlier pg_snapshot) returns setof tasks.answer
language plpgsql stable 
  set plan_cache_mode = force_generic_plan
  set enable_seqscan = off
  set enable_bitmapscan = off
  set jit = off as $$
begin
  return query
    select * from tasks.state_of(the_list)
    union all
    select changed, t.version, t.body from tasks.changed_ids(the_list, earlier) changed
    left join lateral (
      select version, body from tasks.tasks where list = the_list and id = changed offset 0
    ) t on true;
end $$;

-- The agent's own tasks first, then ready and abandoned ones together.
create function tasks.best_for(
  the_list text, agent text, the_label text, refused bigint[], gone text[], skips_offers boolean
) returns bigint language plpgsql 
  set plan_cache_mode = force_generic_plan
  set enable_seqscan = off
  set enable_bitmapscan = off
  set jit = off set enable_sort = off as $$
declare
  free_by timestamptz := case when skips_offers then statement_timestamp() else 'infinity' end;
  owned record;
  ready record;
begin
  select id, priority, owner = agent as is_own into owned from (
    (
      select * from tasks.tasks
      where list = the_list and pending and workable and not blocked and owner = agent
        and (the_label is null or the_label = any(labels))
        and offered_until <= free_by and id <> all(refused)
      order by priority, id limit 1
    )
    union all
    select * from tasks.tasks where holder = any(gone)
    union all
    select * from tasks.tasks where list = the_list and lease_end <= statement_timestamp()
    offset 0
  ) own_or_abandoned
  where workable and not blocked and (the_label is null or the_label = any(labels))
    and offered_until <= free_by and id <> all(refused)
  order by is_own desc, priority, id limit 1;
  if owned.is_own then return owned.id; end if;

  if the_label is not null then
    select id, priority into ready from tasks.label_queue q
    where list = the_list and label = the_label and id <> all(refused) and (
      not skips_offers or exists (
        select from tasks.tasks where list = the_list and id = q.id and offered_until <= free_by
        for no key update skip locked
      )
    )
    order by priority, id limit 1;
  elsif skips_offers then
    
  select id, priority from tasks.tasks
  where list = the_list and pending and workable and not blocked and owner = '' and offered_until <= statement_timestamp() and id <> all(refused)
  order by priority, id limit 1 for no key update skip locked into ready;
  else
    select id, priority into ready from tasks.tasks where list = the_list and pending and workable and not blocked and owner = '' and id <> all(refused)
    order by priority, id limit 1;
  end if;
  return case when (ready.priority, ready.id) < (owned.priority, owned.id) then ready.id
    else coalesce(owned.id, ready.id) end;
end $$;

-- The first task in the answer is the candidate, and the rest are its neighbours.
create function tasks.next_for(
  the_list text, agent text, the_label text, refused bigint[], dead text[], makes_offer boolean
) returns setof tasks.answer language plpgsql 
  set plan_cache_mode = force_generic_plan
  set enable_seqscan = off
  set enable_bitmapscan = off
  set jit = off set enable_sort = off as $$
declare
  state record;
  task record;
  gone text[];
  chosen bigint;
begin
  -- Nothing is lost with an offer, so it does not wait for the disk.
  if makes_offer then perform set_config('synchronous_commit', 'off', true); end if;
  select version, body, (
  exists (select from tasks.tasks where list = the_list and pending and workable and not blocked and owner = agent) or exists (
    select from tasks.tasks
    where list = the_list and lease_end <= statement_timestamp() and workable and not blocked
  )
) as has_owned
  into state from tasks.state_of(the_list);
  gone := dead || (string_to_array(state.body, E'\n'))[2:];

  -- Most often there are only ready tasks to choose from.
  if makes_offer and the_label is null and gone = '{}' and not state.has_owned then
    update tasks.tasks set offered_until = statement_timestamp() + interval '1 second' where list = the_list and id = (select id from (
  select id, priority from tasks.tasks
  where list = the_list and pending and workable and not blocked and owner = '' and offered_until <= statement_timestamp() and id <> all(refused)
  order by priority, id limit 1 for no key update skip locked) ready)
    returning id, version, body, neighbours into task;
    if task.neighbours = '{}' then
      return next (null::bigint, state.version, state.body);
      return next (task.id, task.version, task.body);
      return;
    end if;
    chosen := task.id;
  end if;
  if chosen is null then
    chosen := tasks.best_for(the_list, agent, the_label, refused, gone, true);
    if makes_offer then update tasks.tasks set offered_until = statement_timestamp() + interval '1 second' where list = the_list and id = chosen; end if;
  end if;
  -- Any task that is left is locked or on offer. Race for it, since it may yet stay unclaimed.
  chosen := coalesce(chosen, tasks.best_for(the_list, agent, the_label, refused, gone, false));
  return query select * from tasks.get_around(the_list, chosen);
end $$;

-- A version of 0 stands for a task that does not exist.
create function tasks.is_current(the_list text, ids bigint[], versions bigint[]) returns boolean
language plpgsql stable 
  set plan_cache_mode = force_generic_plan
  set enable_seqscan = off
  set enable_bitmapscan = off
  set jit = off as $$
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
) returns boolean language plpgsql 
  set plan_cache_mode = force_generic_plan
  set enable_seqscan = off
  set enable_bitmapscan = off
  set jit = off set lock_timeout = '15s' as $$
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
  
  update tasks.tasks set
    version = new_version, body = new_body, checksum = hashtext(new_body), subject = task.subject,
    archived = task.archived, open = task.open, on_hold = task.on_hold, pending = task.pending,
    workable = task.workable, priority = task.priority, labels = task.labels,
    neighbours = task.neighbours, owner = task.owner, holder = task.holder,
    lease_end = task.lease_end, offered_until = '-infinity'
  where list = the_list and id = task.id and version = task.version;
  if not found then return false; end if;
  insert into tasks.history (list, id, version, entry)
  values (the_list, task.id, new_version, new_entry);
  if affected is not null then perform tasks.update_blocked(the_list, affected); end if;
  if has_labels then perform tasks.requeue_by_label(the_list, array[task.id]); end if;
  
  -- A holder that is back from a cut or a sleep may claim before its next renewal is due.
  if own_holder is not null and not exists (
    select from tasks.holders
    where list = the_list and name = own_holder and expires_at > clock_timestamp() + lapse / 2
  ) then
    perform tasks.renew(the_list, own_holder, own_lapse_ms);
  end if;
  if holders is not null then
    insert into tasks.holders (list, name) select the_list, unnest(holders) on conflict do nothing;
  end if;
  return tasks.make_durable();
end $$;

-- The completion of a task that nothing else rests on: the commonest commit, in the fewest steps.
-- It also says no if one does after all, by an imported edge that shows only at the other end.
create function tasks.commit_plain_completion(
  the_list text, the_id bigint, old_version bigint, new_version bigint, new_body text, new_entry text
) returns boolean language plpgsql 
  set plan_cache_mode = force_generic_plan
  set enable_seqscan = off
  set enable_bitmapscan = off
  set jit = off set lock_timeout = '15s' as $$
begin
  with rewritten as (
    update tasks.tasks set
      version = new_version, body = new_body, checksum = hashtext(new_body), open = false,
      workable = false, owner = null, holder = null, lease_end = null
    where list = the_list and id = the_id and version = old_version and (
  select pg_advisory_xact_lock_shared(tasks.lock_of(the_list)) is not null and tasks.make_durable()
)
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
) returns boolean language plpgsql 
  set plan_cache_mode = force_generic_plan
  set enable_seqscan = off
  set enable_bitmapscan = off
  set jit = off set lock_timeout = '15s' set work_mem = '64MB' as $$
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
    
  update tasks.tasks set
    version = new_version, body = task.body, checksum = hashtext(task.body), subject = task.subject,
    archived = task.archived, open = task.open, on_hold = task.on_hold, pending = task.pending,
    workable = task.workable, priority = task.priority, labels = task.labels,
    neighbours = task.neighbours, owner = task.owner, holder = task.holder,
    lease_end = task.lease_end, offered_until = '-infinity'
  where list = the_list and id = task.id and version = task.version;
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
  
  -- A holder that is back from a cut or a sleep may claim before its next renewal is due.
  if own_holder is not null and not exists (
    select from tasks.holders
    where list = the_list and name = own_holder and expires_at > clock_timestamp() + lapse / 2
  ) then
    perform tasks.renew(the_list, own_holder, own_lapse_ms);
  end if;
  if holders is not null then
    insert into tasks.holders (list, name) select the_list, unnest(holders) on conflict do nothing;
  end if;
  return tasks.make_durable();
end $$;

create function tasks.take_ready(
  the_list text, agent text, own_holder text, dead text[], new_version bigint, the_receipt uuid,
  fields text, new_entry text
) returns setof tasks.answer language plpgsql 
  set plan_cache_mode = force_generic_plan
  set enable_seqscan = off
  set enable_bitmapscan = off
  set jit = off set lock_timeout = '15s' as $$
declare
  moment text :=
    concat('"', to_char(statement_timestamp() at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MSZ'), '"');
  task record;
begin
  with taken as (
    update tasks.tasks set
      version = new_version, body = concat(left(body, -1), ',"startedAt":', moment, ',', substr(fields, 2)), checksum = hashtext(concat(left(body, -1), ',"startedAt":', moment, ',', substr(fields, 2))),
      pending = false, owner = agent, holder = own_holder
    where (
  select pg_advisory_xact_lock_shared(tasks.lock_of(the_list)) is not null and tasks.make_durable()
) and list = the_list and checksum = hashtext(body)
      and id = (select id from (
  select id, priority from tasks.tasks
  where list = the_list and pending and workable and not blocked and owner = '' and offered_until <= statement_timestamp() and true
  order by priority, id limit 1 for no key update skip locked) ready)
      and not (
  exists (select from tasks.tasks where list = the_list and pending and workable and not blocked and owner = agent) or exists (
    select from tasks.tasks
    where list = the_list and lease_end <= statement_timestamp() and workable and not blocked
  )
) and (
  select bool_or(name = own_holder and expires_at > statement_timestamp() + lapse / 2) and bool_and(
    (expires_at > statement_timestamp() and array_position(dead, name) is null) is true
    or not tasks.holds_workable(name)
  )
  from tasks.holders where list = the_list
)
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
language plpgsql stable 
  set plan_cache_mode = force_generic_plan
  set enable_seqscan = off
  set enable_bitmapscan = off
  set jit = off as $$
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

create unlogged table tasks.announcements (
  list text collate "C" primary key,
  made_at timestamptz not null
) with (fillfactor = 10);

-- Too soon means to ask again: the last announcement came before the commit, and only just now.
create function tasks.announce(the_list text, commit_age_ms float, can_wait boolean) returns text
language plpgsql as $$
declare
  committed_by timestamptz := statement_timestamp() - commit_age_ms * interval '1 ms';
  last_made timestamptz := (select made_at from tasks.announcements where list = the_list);
begin
  -- A time in the future is from before the clock was set back.
  if last_made <= clock_timestamp() then
    if last_made > committed_by then return 'covered'; end if;
    if can_wait and last_made > clock_timestamp() - interval '20 ms' then
      return 'too soon';
    end if;
  end if;
  insert into tasks.announcements values (the_list, clock_timestamp())
  on conflict (list) do update set made_at = excluded.made_at;
  perform pg_notify('tasks_changed', the_list);
  return 'made';
end $$;
`;
