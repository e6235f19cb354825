import { byIndex } from "./planning.js";

/**
 * Picks the task to claim next. Racing claimers are each offered a different one for a second. An
 * offer is only advice, so no lock is held while the claimer decides, and a dead one stalls nobody.
 */
export const claiming = `
create function tasks.next_for(
  the_list text, agent text, the_label text, refused bigint[], dead text[], makes_offer boolean
) returns setof tasks.answer language plpgsql ${byIndex} set enable_sort = off as $$
declare
  moment timestamptz := statement_timestamp();
  free_by timestamptz := moment;
  best record;
  ready record;
begin
  loop
    -- The agent's own tasks, then the abandoned ones.
    select id, priority, owner = agent as is_own into best from (
      (
        select id, priority, owner from tasks.tasks
        where list = the_list and owner = agent and pending and workable and not blocked
          and (the_label is null or the_label = any(labels))
          and offered_until <= free_by and id <> all(refused)
        order by priority, id limit 1
      )
      union all
      select id, priority, owner from (
        select * from tasks.tasks
        where holder = any(dead || array(select name from tasks.gone_holders where list = the_list))
        union all
        select * from tasks.tasks where list = the_list and lease_end <= moment
        offset 0
      ) abandoned
      where workable and not blocked and (the_label is null or the_label = any(labels))
        and offered_until <= free_by and id <> all(refused)
    ) owned
    order by is_own desc, priority, id limit 1;
    exit when best.is_own;

    if the_label is not null then
      select id, priority, false as is_own into ready from tasks.label_queue q
      where list = the_list and label = the_label and id <> all(refused) and (
        free_by > moment or exists (
          select from tasks.tasks where list = the_list and id = q.id and offered_until <= moment
          for no key update skip locked
        )
      )
      order by priority, id limit 1;
    elsif free_by = moment then
      select id, priority, false as is_own into ready from tasks.tasks
      where list = the_list and owner = '' and pending and workable and not blocked
        and offered_until <= moment and id <> all(refused)
      order by priority, id limit 1 for no key update skip locked;
    else
      select id, priority, false as is_own into ready from tasks.tasks
      where list = the_list and owner = '' and pending and workable and not blocked
        and id <> all(refused)
      order by priority, id limit 1;
    end if;
    if best.id is null or (ready.priority, ready.id) < (best.priority, best.id) then
      best := ready;
    end if;
    exit when best.id is not null or free_by > moment;

    -- Any task that is left is locked or on offer. Race for it, since it may yet stay unclaimed.
    free_by := 'infinity';
    makes_offer := false;
  end loop;

  if makes_offer then
    -- Nothing is lost with an offer, so it does not wait for the disk.
    perform set_config('synchronous_commit', 'off', true);
    update tasks.tasks set offered_until = moment + interval '1 second'
    where list = the_list and id = best.id;
  end if;

  -- The first task is the candidate, and the rest are its neighbours.
  return query
    with task as (select * from tasks.tasks where list = the_list and id = best.id)
    select * from tasks.state_of(the_list)
    union all
    select id, version, body from task
    union all
    select id, version, body from tasks.tasks
    where list = the_list and id = any((select neighbours from task)::bigint[]);
end $$;
`;
