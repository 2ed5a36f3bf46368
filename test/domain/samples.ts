import type { FilesSourceConfig, GithubSourceConfig } from "../../src/domain/config/types.ts";
import type { Predicate } from "../../src/domain/filter/types.ts";
import type { Item } from "../../src/domain/item.ts";

/** For fast-check: the same cases on every run. */
export const seeded = { seed: 20_270_102, numRuns: 300 };

export function item(fields: Item["fields"], id = "1", sourceId = "app"): Item {
  const url = `https://github.com/acme/${sourceId}/issues/${id}`;
  const key = `${sourceId}:${id}`;
  return { sourceId, id, key, type: "issue", url, title: "", createdAt: null, updatedAt: null, fields };
}

export function where(field: string, operator: Predicate["operator"], value: Predicate["value"]): Predicate {
  return { field, operator, value };
}

export function github(id: string, project: NonNullable<GithubSourceConfig["project"]>["fields"] | null = null) {
  const board = project && { number: 1, owner: "acme", identity: null, fields: project };
  const source = { id, vars: {}, owner: "acme", repository: id, identity: "bot", project: board };
  return { type: "github", ...source } satisfies GithubSourceConfig;
}

export function files(id: string, fields: FilesSourceConfig["fields"] = {}): FilesSourceConfig {
  const path = `/srv/${id}`;
  return { id, type: "files", vars: {}, path, closedWhen: {}, commentsHeading: "## Log", fields, webUrl: null };
}
