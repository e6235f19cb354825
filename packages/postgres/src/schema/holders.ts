/** Which holders are gone, and the upkeep of their rows. */
export const holders = `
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
`;
