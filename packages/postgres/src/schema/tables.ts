/**
 * Every table of the first schema. A list is the rows that carry its name. Each query has one index
 * that can serve it (hence the `is not null`), so no statistics lead the planner to scan a list.
 */
export const tables = `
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
`;
