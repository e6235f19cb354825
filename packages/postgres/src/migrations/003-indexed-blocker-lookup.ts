// Adds `offset 0` to the two `exists`. Without it, PostgreSQL 18 may hash them by scanning all links.
export const indexedBlockerLookup: string = `
-- A task blocks its descendants while it, or an ancestor, is on hold or has an open blocker.
create or replace function tasks.update_blocked(the_list text, ids bigint[]) returns void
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
            offset 0
          ) as has_blocker,
          exists (
            select from tasks.links l where id = t.id and list = the_list and kind = 'subtask'
              and (select open from tasks.tasks where list = the_list and id = l.other)
            offset 0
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
