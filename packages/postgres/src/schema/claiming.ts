import { byIndex } from "./planning.js";

const isQueued = "list = the_list and pending and workable and not blocked";
const isReady = `${isQueued} and owner = ''`;

export const firstReadyNotOnOffer = (condition: string): string => `
  select id, priority from tasks.tasks
  where ${isReady} and offered_until <= statement_timestamp() and ${condition}
  order by priority, id limit 1 for no key update skip locked`;

const firstNotRefused = firstReadyNotOnOffer("id <> all(refused)");

/** Whether a task is assigned to the agent, or has outlived its lease. */
export const hasOwnedToOffer = `(
  exists (select from tasks.tasks where ${isQueued} and owner = agent) or exists (
    select from tasks.tasks
    where list = the_list and lease_end <= statement_timestamp() and workable and not blocked
  )
)`;

const offer = `update tasks.tasks set offered_until = statement_timestamp() + interval '1 second'`;

/**
 * Picks the task to claim next. Racing claimers are each offered a different one for a second. An
 * offer is only advice, so no lock is held while the claimer decides, and a dead one stalls nobody.
 */
export const claiming = `
-- The agent's own tasks first, then ready and abandoned ones together.
create function tasks.best_for(
  the_list text, agent text, the_label text, refused bigint[], gone text[], skips_offers boolean
) returns bigint language plpgsql ${byIndex} set enable_sort = off as $$
declare
  free_by timestamptz := case when skips_offers then statement_timestamp() else 'infinity' end;
  owned record;
  ready record;
begin
  select id, priority, owner = agent as is_own into owned from (
    (
      select * from tasks.tasks
      where ${isQueued} and owner = agent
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
    ${firstNotRefused} into ready;
  else
    select id, priority into ready from tasks.tasks where ${isReady} and id <> all(refused)
    order by priority, id limit 1;
  end if;
  return case when (ready.priority, ready.id) < (owned.priority, owned.id) then ready.id
    else coalesce(owned.id, ready.id) end;
end $$;

-- The first task in the answer is the candidate, and the rest are its neighbours.
create function tasks.next_for(
  the_list text, agent text, the_label text, refused bigint[], dead text[], makes_offer boolean
) returns setof tasks.answer language plpgsql ${byIndex} set enable_sort = off as $$
declare
  state record;
  task record;
  gone text[];
  chosen bigint;
begin
  -- Nothing is lost with an offer, so it does not wait for the disk.
  if makes_offer then perform set_config('synchronous_commit', 'off', true); end if;
  select version, body, ${hasOwnedToOffer} as has_owned
  into state from tasks.state_of(the_list);
  gone := dead || (string_to_array(state.body, E'\\n'))[2:];

  -- Most often there are only ready tasks to choose from.
  if makes_offer and the_label is null and gone = '{}' and not state.has_owned then
    ${offer} where list = the_list and id = (select id from (${firstNotRefused}) ready)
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
    if makes_offer then ${offer} where list = the_list and id = chosen; end if;
  end if;
  -- Any task that is left is locked or on offer. Race for it, since it may yet stay unclaimed.
  chosen := coalesce(chosen, tasks.best_for(the_list, agent, the_label, refused, gone, false));
  return query select * from tasks.get_around(the_list, chosen);
end $$;
`;
