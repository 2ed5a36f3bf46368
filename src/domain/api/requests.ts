import { type } from "arktype";
import { parseDuration } from "../duration.ts";
import { SPEND_DAYS } from "../summary.ts";
import { INSTANT_FORMAT, parseInstant } from "./instant.ts";
import { RUN_STATUSES, TRIGGER_TYPES } from "./vocabulary.ts";

const MIB = 1024 * 1024;

const integer = (min: number, max = Number.MAX_SAFE_INTEGER) =>
  type("string.integer.parse").to(type("number").atLeast(min).atMost(max));
const flag = () => type("'true' | 'false'").pipe((text) => text === "true");
const commaList = () => type("string > 0").pipe((text) => text.split(",").map((entry) => entry.trim()));
const instant = () =>
  type("string").pipe((text, context) => {
    const parsed = parseInstant(text);
    return parsed === null ? context.error(INSTANT_FORMAT) : new Date(parsed).toISOString();
  });
/** A duration back from now in ms, or else an ISO time. */
const pastTime = () =>
  type("string").pipe((text, context) => {
    if (parseInstant(text) !== null) return text;
    return parseDuration(text) ?? context.error(`a duration such as 12h, or ${INSTANT_FORMAT}`);
  });
const record = () =>
  type({ "[string]": "unknown" }).narrow((it, context) => !Array.isArray(it) || context.mustBe("an object"));

/** The shapes of queries and bodies. Each is built on first use, so that start-up pays for none. */
export const REQUESTS = {
  Nothing: () => type({}),

  RunsQuery: () =>
    type({
      "idPrefix?": "string > 0",
      "workflow?": commaList(),
      "status?": commaList().to(type.enumerated(...RUN_STATUSES).array()),
      "trigger?": type.enumerated(...TRIGGER_TYPES),
      "item?": "string > 0",
      "result?": "'success' | 'failure'",
      "active?": flag(),
      "question?": flag(),
      "before?": instant(),
      "limit?": integer(1, 500),
      "offset?": integer(0),
    }),
  EventsQuery: () => type({ "after?": integer(0), "limit?": integer(1, 5000) }),
  LogQuery: () =>
    type({
      "stream?": "'stdout' | 'stderr'",
      "offset?": integer(0),
      "limit?": integer(1, MIB),
      "tail?": integer(1, MIB),
    }),
  LogFileQuery: () => type({ "stream?": "'stdout' | 'stderr'" }),
  FiringsQuery: () => type({ "limit?": integer(1, 1000) }),
  WhyQuery: () => type({ item: "0 < string <= 2000" }),
  SummaryQuery: () => type({ "since?": pastTime() }),
  SpendQuery: () => type({ "days?": integer(1, SPEND_DAYS), "workflow?": "string > 0", "item?": "string > 0" }),
  BlocksQuery: () => type({ "workflow?": "string > 0" }),
  ViewItemsQuery: () => type({ "refresh?": flag(), "sections?": commaList(), "limit?": integer(1, 2000) }),
  NotificationsQuery: () =>
    type({ "state?": "'pending' | 'delivered' | 'failed'", "limit?": integer(1, 500), "offset?": integer(0) }),
  AuditQuery: () => type({ "limit?": integer(1, 1000), "offset?": integer(0) }),
  StreamQuery: () => type({ "run?": "string > 0", "types?": commaList(), "lastEventId?": "string" }),

  Login: () => type({ "name?": "string <= 320", "password?": "string <= 1024", "token?": "string <= 200" }),
  SchedulerOverride: () => type({ maxConcurrent: "1 <= number.integer <= 1000000 | null" }),
  WorkflowOverride: () =>
    type({
      "enabled?": "boolean | null",
      "priority?": "number | null",
      "maxConcurrent?": "1 <= number.integer <= 1000000 | null",
    }),
  Start: () => type({ "item?": "0 < string <= 2000", "parameters?": record() }),
  Cancel: () => type({ "reason?": "string <= 500" }),
  RecoveryRetry: () => type({ "assumeGone?": "boolean" }),
  BlockClear: () => type({ "clearedBy?": "0 < string <= 200" }),
};

export type RequestName = keyof typeof REQUESTS;
export type RequestOf<Name extends RequestName> = ReturnType<(typeof REQUESTS)[Name]>["infer"];
