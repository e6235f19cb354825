import { byIndex } from "./planning.js";

/**
 * Keeps the queue's indexes true as tasks change, so that a claim never meets a blocked task.
 * This only narrows the candidates: the list checks each by its own rules.
 */
export const readiness = `
create function tasks.requeue_by_label(the_list text, ids bigint[]) returns void
language plpgsql ${byIndex} as $$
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
`;
