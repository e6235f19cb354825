import { byIndex } from "./planning.js";

/**
 * Keeps the queue's indexes true as tasks change, so that a claim never meets a blocked task.
 * This only narrows the candidates: the list checks each by its own rules.
 */
export const readiness = `
-- The tasks that a change to these can block or free.
create function tasks.affected_by(the_list text, changed bigint[]) returns bigint[]
language plpgsql stable ${byIndex} as $$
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
language plpgsql ${byIndex} as $$
declare
  task record;
begin
  for task in
    with recursive
      own as materialized (
        select t.id, t.on_hold, t.blocked, t.holds_back,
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
    select id, due.* from own,
      lateral (select id in (select id from held) as is_held offset 0) ancestry,
      lateral (
        select is_held or has_blocker or has_subtask as blocked,
          is_held or has_blocker or on_hold as holds_back
      ) due
    where (own.blocked, own.holds_back) <> (due.blocked, due.holds_back)
  loop
    update tasks.tasks set blocked = task.blocked, holds_back = task.holds_back
    where list = the_list and id = task.id;
  end loop;
end $$;

create function tasks.queue_by_label() returns trigger language plpgsql ${byIndex} as $$
declare
  old_label text;
begin
  foreach old_label in array coalesce(old.labels, '{}') loop
    delete from tasks.label_queue
    where list = old.list and label = old_label and priority = old.priority and id = old.id;
  end loop;
  if new.pending and new.workable and not new.blocked and new.owner = '' then
    insert into tasks.label_queue select new.list, unnest(new.labels), new.priority, new.id
    on conflict do nothing;
  end if;
  return null;
end $$;

create trigger labelled_insert after insert on tasks.tasks for each row
  when (cardinality(new.labels) > 0) execute function tasks.queue_by_label();
create trigger labelled_update after update of version, blocked on tasks.tasks for each row
  when (cardinality(old.labels) + cardinality(new.labels) > 0)
  execute function tasks.queue_by_label();
create trigger labelled_delete after delete on tasks.tasks for each row
  when (cardinality(old.labels) > 0) execute function tasks.queue_by_label();
`;
