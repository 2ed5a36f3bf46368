import type { ItemChange } from "../../domain/item.ts";
import type { CallOptions } from "../../domain/ports/source.ts";
import { listReader } from "./readers.ts";
import type { Repository } from "./repository.ts";

interface RawEvent {
  event: string;
  created_at: string;
  actor: { login: string } | null;
  label?: { name: string };
}

interface IssueEvent {
  kind: string;
  at: number;
  by: string | null;
  label: string | null;
}

export type ReadEvents = (itemId: string, options?: CallOptions) => Promise<IssueEvent[]>;

/** An item's events, oldest first. */
export function eventReader(repository: Repository): ReadEvents {
  const read = listReader(repository, (rows: RawEvent[]) =>
    rows.map(({ event, created_at, actor, label }) => ({
      kind: event,
      at: Date.parse(created_at),
      by: actor?.login ?? null,
      label: label?.name ?? null,
    })),
  );
  return async (itemId, options) =>
    (await read(`${repository.issuePath(itemId)}/events`, options)).sort((a, b) => a.at - b.at);
}

export function changesIn(events: IssueEvent[], since: number): ItemChange[] {
  return events.flatMap(({ kind, at, label }): ItemChange[] => {
    if (at <= since) return [];
    if ((kind === "labeled" || kind === "unlabeled") && label !== null) return [{ kind, label }];
    return kind === "closed" || kind === "reopened" ? [{ kind }] : [];
  });
}
