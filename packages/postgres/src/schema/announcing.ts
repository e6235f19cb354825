export const channel = "tasks_changed";

/** Every notification wakes every listener, so a list has at most one in this time. */
export const announceEveryMs = 20;

/**
 * Commits are announced after they are made: a transaction that notifies holds a server-wide lock
 * until it is on disk, and this one writes nothing that needs the disk.
 */
export const announcing = `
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
    if can_wait and last_made > clock_timestamp() - interval '${announceEveryMs} ms' then
      return 'too soon';
    end if;
  end if;
  insert into tasks.announcements values (the_list, clock_timestamp())
  on conflict (list) do update set made_at = excluded.made_at;
  perform pg_notify('${channel}', the_list);
  return 'made';
end $$;
`;
