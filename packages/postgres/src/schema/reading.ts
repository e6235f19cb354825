import { byIndex } from "./planning.js";

/** Each of these answers from one snapshot: a row about the list, then a row for each task. */
export const reading = `
-- The row about the list has no id. Its version is the revision, and its body has the time and then
-- the holders that are gone, one a line.
create type tasks.answer as (id bigint, version bigint, body text);

create function tasks.state_of(the_list text) returns setof tasks.answer language sql stable as $$
  select null::bigint,
    coalesce((select revision from tasks.lists where name = the_list), 0),
    concat_ws(E'\\n',
      floor(date_part('epoch', statement_timestamp()) * 1000)::bigint,
      (select string_agg(name, E'\\n') from tasks.gone_holders where list = the_list)
    )
$$;

create function tasks.get(the_list text, ids bigint[]) returns setof tasks.answer
language plpgsql stable ${byIndex} as $$
begin
  return query
    select * from tasks.state_of(the_list)
    union all
    select id, version, body from tasks.tasks where list = the_list and id = any(ids);
end $$;

create function tasks.get_around(the_list text, the_id bigint) returns setof tasks.answer
language plpgsql stable ${byIndex} as $$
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
language plpgsql stable ${byIndex} as $$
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
language plpgsql stable ${byIndex} as $$
begin
  return query
    select * from tasks.state_of(the_list)
    union all
    select changed, t.version, t.body from tasks.changed_ids(the_list, earlier) changed
    left join lateral (
      select version, body from tasks.tasks where list = the_list and id = changed offset 0
    ) t on true;
end $$;
`;
