// Each record is JSON beside the few columns that it is found by. Time columns are epoch ms.
import { QUARTER_HOUR } from "../../domain/duration.ts";

const FIRST_TABLES = `
create table counters (name text primary key, n integer not null) without rowid;

create table actors (
  seq integer primary key, id text not null unique, run_id text, awake integer not null, expires_at integer,
  json text not null, snapshot text not null
);
create index actors_awake on actors (seq) where awake;
create index actors_of_run on actors (run_id) where run_id is not null;
create index actors_expiring on actors (expires_at) where expires_at is not null;

create table runs (
  seq integer primary key, id text not null unique, workflow_id text not null, trigger_type text not null,
  item_key text, lock_key text not null, scheduled_for text, definition_hash text not null,
  created_at integer not null, status text not null, result text, active integer not null, started integer not null,
  group_id integer, retention text not null, finished_at integer, json text not null, asks integer not null, source_id text not null,
  unpriced integer not null, opened_at integer, failed_at integer
);
create unique index runs_lock on runs (workflow_id, lock_key) where active;
create unique index runs_slot on runs (workflow_id, scheduled_for, source_id) where scheduled_for is not null;
create index runs_by_id_tail on runs (substr(id, -8));
create index runs_of_item on runs (item_key, created_at) where item_key is not null;
create index runs_of_group on runs (group_id, created_at) where group_id is not null;
create index runs_asking on runs (created_at) where asks;
create index runs_opened on runs (opened_at) where opened_at is not null;
create index runs_failed on runs (failed_at) where failed_at is not null;
create index runs_of_definition on runs (definition_hash);
create index runs_ended on runs (retention, finished_at) where finished_at is not null;

-- Ended runs that no list filter tells apart form a group, so one index serves every mix of filters.
create table run_groups (
  id integer primary key, workflow_id text not null, trigger_type text not null, status text not null, result text,
  unique (workflow_id, trigger_type, status, result)
);
-- A group's runs, counted by creation time in buckets of 2^span ms, so that a total never visits the runs.
create table run_tallies (
  group_id integer, span integer, bucket integer, n integer not null, primary key (group_id, span, bucket)
) without rowid;
create view run_tally_changes (group_id, created_at, n) as select null, null, null;
create trigger tally_run instead of insert on run_tally_changes when new.group_id is not null begin
  insert into run_tallies values
    (new.group_id, 18, new.created_at >> 18, new.n), (new.group_id, 24, new.created_at >> 24, new.n),
    (new.group_id, 30, new.created_at >> 30, new.n), (new.group_id, 52, 0, new.n)
    on conflict do update set n = n + excluded.n;
end;
create trigger drop_empty_tally after update on run_tallies when new.n = 0 begin
  delete from run_tallies where group_id = new.group_id and span = new.span and bucket = new.bucket;
end;
create trigger run_added after insert on runs when new.group_id is not null begin
  insert into run_tally_changes values (new.group_id, new.created_at, 1);
end;
create trigger run_regrouped after update of group_id on runs when old.group_id is not new.group_id begin
  insert into run_tally_changes values (old.group_id, old.created_at, -1), (new.group_id, new.created_at, 1);
end;
create trigger run_deleted after delete on runs begin
  insert into run_tally_changes values (old.group_id, old.created_at, -1);
end;

create table documents (run_id text not null, name text not null, json text not null, unique (run_id, name));
create table definitions (hash text not null unique, json text not null);

create table actions (
  id integer primary key, run_id text not null, running integer not null, halted integer not null, json text not null
);
create index actions_of_run on actions (run_id);
create index actions_halted on actions (id) where halted;

create table events (
  id integer primary key autoincrement, run_id text not null, sequence integer not null, json text not null,
  unique (run_id, sequence)
);

create table transitions (
  id integer primary key autoincrement, actor_id text not null, run_id text, at integer not null, json text not null
);
create index transitions_of_run on transitions (run_id);
create index transitions_of_actor on transitions (actor_id);

create table firings (
  workflow_id text, scheduled_for integer, json text not null, primary key (workflow_id, scheduled_for)
) without rowid;

create table blocks (
  id integer primary key, workflow_id text not null, active integer not null, at integer not null, json text not null
);
create index blocks_by_state on blocks (active);
create table block_runs (run_id text, block_id integer, primary key (run_id, block_id)) without rowid;
-- Outlives the blocks themselves. The item key of a whole workflow's block is ''.
create table block_generations (
  workflow_id text, item_key text, n integer not null, primary key (workflow_id, item_key)
) without rowid;

create table standings (
  workflow_id text, item_key text, json text not null, primary key (workflow_id, item_key)
) without rowid;

create table decisions (
  id integer primary key, item_key text not null, workflow_id text not null, at integer not null, json text not null
);
create index decisions_of_item on decisions (item_key, workflow_id);

create table spend (
  id integer primary key, at integer not null, run_id text not null, workflow_id text not null, item_key text,
  cost_usd real, input_tokens real, output_tokens real
);
create index spend_by_time on spend (at);
create index spend_of_item on spend (item_key, at) where item_key is not null;
-- By the quarter of an hour, since every zone's day begins on one.
create table spend_tallies (
  id integer primary key, at integer not null, workflow_id text not null,
  cost_usd real, input_tokens real, output_tokens real, unknown_runs integer not null, unique (at, workflow_id)
);
create view spend_changes (at, workflow_id, cost_usd, input_tokens, output_tokens, unknown_runs)
  as select null, null, null, null, null, null;
-- A figure stays null until one is reported.
create trigger tally_spend instead of insert on spend_changes begin
  insert into spend_tallies values (null, new.at - new.at % ${QUARTER_HOUR}, new.workflow_id,
      new.cost_usd, new.input_tokens, new.output_tokens, new.unknown_runs)
    on conflict (at, workflow_id) do update set unknown_runs = unknown_runs + new.unknown_runs,
      cost_usd = coalesce(cost_usd + new.cost_usd, cost_usd, new.cost_usd),
      input_tokens = coalesce(input_tokens + new.input_tokens, input_tokens, new.input_tokens),
      output_tokens = coalesce(output_tokens + new.output_tokens, output_tokens, new.output_tokens);
end;
create trigger spend_added after insert on spend begin
  insert into spend_changes values (new.at, new.workflow_id, new.cost_usd, new.input_tokens, new.output_tokens, 0);
end;
create trigger unpriced_run_added after insert on runs when new.unpriced begin
  insert into spend_changes values (new.finished_at, new.workflow_id, null, null, null, 1);
end;
create trigger run_ended_unpriced after update of unpriced on runs when new.unpriced and not old.unpriced begin
  insert into spend_changes values (new.finished_at, new.workflow_id, null, null, null, 1);
end;

create table notifications (id integer primary key, state text not null, at integer not null, json text not null);
create index notifications_by_state on notifications (state);
insert into counters values ('notifications.pending', 0), ('notifications.delivered', 0), ('notifications.failed', 0);
create trigger notification_added after insert on notifications begin
  update counters set n = n + 1 where name = 'notifications.' || new.state;
end;
create trigger notification_changed after update of state on notifications begin
  update counters set n = n - 1 where name = 'notifications.' || old.state;
  update counters set n = n + 1 where name = 'notifications.' || new.state;
end;
create trigger notification_deleted after delete on notifications begin
  update counters set n = n - 1 where name = 'notifications.' || old.state;
end;
`;

/**
 * Entry N takes a database from schema N to N + 1. A released entry never changes. When only the snapshots change,
 * add an empty entry: the database is then backed up first, and older versions refuse it.
 */
export const MIGRATIONS: readonly string[] = [FIRST_TABLES];
