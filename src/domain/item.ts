export type Scalar = string | number | boolean;

/** Dates are ISO strings. `null` means "known to be empty". */
export type FieldValue = Scalar | null | string[] | Record<string, unknown>[];

/** Fields that cost extra requests, grouped by the request that yields them. */
export type CostlyGroup = "dependencies" | "links" | "project" | "pull_request" | "checks";

/** An issue, a pull request or an item file, as read at one moment. Plain JSON, never changed in place. */
export interface Item {
  sourceId: string;
  id: string;
  /** `<source id>:<item id>`. Locks, blocks and history hang on it. */
  key: string;
  type: "issue" | "pull_request";
  url: string;
  title: string;
  createdAt: string | null;
  /** By the source's own clock. */
  updatedAt: string | null;
  /** By filter field name, such as `labels` or `dependencies.blocked`. A field that is absent is unknown. */
  fields: Record<string, FieldValue>;
  /** Why a field is unknown, by field name. */
  unknown?: Record<string, string>;
  /** What its source needs to resolve it. Nothing else reads it, but a copy must keep it. */
  native?: Record<string, unknown>;
}

/** What a source can narrow a listing by. An item must carry all of the labels. */
export interface ListQuery {
  state: "open" | "closed" | "all";
  labels: string[];
}

/** One step of an item's past, as far as it can make a filter stop matching. */
export type ItemChange = { kind: "labeled" | "unlabeled"; label: string } | { kind: "closed" | "reopened" };

export function itemKey(sourceId: string, itemId: string): string {
  return `${sourceId}:${itemId}`;
}

export function splitItemKey(key: string): { sourceId: string; itemId: string } {
  const colon = key.indexOf(":");
  return { sourceId: key.slice(0, colon), itemId: key.slice(colon + 1) };
}

export function labelsOf({ fields: { labels } }: Item): string[] {
  return Array.isArray(labels) ? (labels as string[]) : [];
}
