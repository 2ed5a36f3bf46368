// Turns a run query into SQL whose cost does not grow with the number of stored runs.
import type { RunQuery } from "../../domain/ports/history.ts";
import { listOf, RECORD, type Value } from "./values.ts";

export interface Sql {
  sql: string;
  values: Value[];
}

/** The spans of `run_tallies`, finest first. The last one's single bucket is a group's total. */
const SPANS = [18, 24, 30, 52] as const;
const END_OF_TIME = 2 ** 52;

/** Telling whether a question still waits takes a look at each, so only the newest 1,000 are looked at. */
const RECENTLY_ASKED = `asks and created_at >= coalesce(
  (select created_at from runs indexed by runs_asking where asks order by created_at desc limit 1 offset 999), 0)`;
const LATER = "later.created_at > runs.created_at and later.started";
const SUPERSEDED = `iif(item_key is not null,
  exists (select 1 from runs as later indexed by runs_of_item where later.item_key = runs.item_key and ${LATER}),
  exists (select 1 from runs as later indexed by runs_of_group where ${LATER}
          and later.group_id in (select id from run_groups where workflow_id = runs.workflow_id)))`;

const MOST_SKIPPED_QUICKLY = 2000;

/** The exceptions: a page far down the list, and an id prefix that fits more than a minute's runs or 1 in 4,096. */
export function visitsManyRuns({ offset, idPrefix }: RunQuery): boolean {
  const narrowFrom = idPrefix?.startsWith("run-") ? "run-YYYYMMDDTHHMM".length : 3;
  return offset > MOST_SKIPPED_QUICKLY || (idPrefix !== undefined && idPrefix.length < narrowFrom);
}

/** One statement for the page of runs, and one for their `n`. */
export function runListSql(query: RunQuery): { page: Sql; total: Sql } {
  const before = query.before === undefined ? END_OF_TIME : Math.max(0, Date.parse(query.before) || 0);
  const { sql: traits, values } = traitsOf(query);
  const groups = `group_id in (select id from run_groups where ${traits})`;
  const earlier = `created_at < ${before}`;

  // Active runs, and those of an item or an id, are few, so they are looked at one by one. Others go by group.
  const ranges: string[] = [];
  const counts: string[] = [];
  function visit(range: string): void {
    ranges.push(range);
    counts.push(`select count(*) from ${range}`);
  }
  const few = fewRunsOf(query, values);
  if (few) {
    const active = query.active === undefined ? "true" : `active = ${Number(query.active)}`;
    visit(`${few} and ${earlier} and ${active} and ${traits}`);
  } else {
    if (query.active !== false) visit(`runs indexed by runs_lock where active and ${earlier} and ${traits}`);
    if (query.active !== true) {
      ranges.push(`runs indexed by runs_of_group where ${groups} and ${earlier}`);
      counts.push(...countsOfEnded(groups, before));
    }
  }

  const [limit, offset] = [`?${values.length + 1}`, `?${values.length + 2}`];
  const newestFirst = "order by created_at desc, seq desc";
  const heads = ranges.map(
    (range) => `select * from (select seq, created_at from ${range} ${newestFirst} limit ${limit} + ${offset})`,
  );
  return {
    page: {
      sql: `select ${RECORD} from runs where seq in (
              select seq from (${heads.join(" union all ")}) ${newestFirst} limit ${limit} offset ${offset})
            ${newestFirst}`,
      values: [...values, query.limit, query.offset],
    },
    total: { sql: `select ${counts.map((count) => `(${count})`).join(" + ")} as n`, values },
  };
}

/** The runs of an item, with an id prefix or with a waiting question, if the query asks for those. Adds to `values`. */
function fewRunsOf({ itemKey, idPrefix, question }: RunQuery, values: Value[]): string | null {
  const item = itemKey === undefined ? "true" : `item_key = ?${values.push(itemKey)}`;
  if (question) return `runs indexed by runs_asking where ${RECENTLY_ASKED} and not ${SUPERSEDED} and ${item}`;
  if (idPrefix === undefined) return itemKey === undefined ? null : `runs indexed by runs_of_item where ${item}`;
  const part = idPrefix.startsWith("run-") ? "id" : "substr(id, -8)";
  const [from, to] = [values.push(idPrefix), values.push(`${idPrefix}\u{10ffff}`)];
  return `runs where ${part} >= ?${from} and ${part} < ?${to} and ${item}`;
}

/** The conditions on columns that `runs` and `run_groups` share. */
function traitsOf(query: RunQuery): Sql {
  const values: Value[] = [];
  const conditions = ["true"];
  function among(column: string, wanted: string[] | undefined): void {
    if (wanted) conditions.push(`${column} in (select value from json_each(?${values.push(listOf(wanted))}))`);
  }
  among("workflow_id", query.workflowIds);
  among("status", query.statuses);
  among("trigger_type", query.trigger && [query.trigger]);
  among("result", query.result && [query.result]);
  return { sql: conditions.join(" and "), values };
}

/** Covers the time up to `before` with the widest buckets that fit, and counts single runs only in the last minutes. */
function countsOfEnded(groups: string, before: number): string[] {
  const counts: string[] = [];
  let covered = 0;
  for (const span of SPANS.toReversed()) {
    const [first, end] = [covered / 2 ** span, Math.floor(before / 2 ** span)];
    if (first === end) continue;
    counts.push(`select coalesce(sum(n), 0) from run_tallies
                 where ${groups} and span = ${span} and bucket >= ${first} and bucket < ${end}`);
    covered = end * 2 ** span;
  }
  if (covered < before || counts.length === 0) {
    counts.push(`select count(*) from runs indexed by runs_of_group
                 where ${groups} and created_at >= ${covered} and created_at < ${before}`);
  }
  return counts;
}
