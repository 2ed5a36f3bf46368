import type { Item } from "../../domain/item.ts";

const COUNTED = ["dependencies.blocked_by_total", "dependencies.blocked_by_open", "dependencies.blocked"];

export function blockersOf(item: Item | undefined): string[] {
  return (item?.fields.blocked_by as string[] | undefined) ?? [];
}

/** `blocker` gives an item, or the reason why it cannot. */
export function withDependencies(item: Item, blocker: (id: string) => Item | string): Item {
  const blockers = blockersOf(item).map(blocker);
  const reason = item.unknown?.blocked_by ?? blockers.find((found) => typeof found === "string");
  if (reason !== undefined) {
    return {
      ...item,
      fields: { ...item.fields, "dependencies.status": "unknown" },
      unknown: { ...item.unknown, ...Object.fromEntries(COUNTED.map((name) => [name, reason])) },
    };
  }
  const open = (blockers as Item[]).filter(({ fields }) => fields.state === "open").length;
  return {
    ...item,
    fields: {
      ...item.fields,
      "dependencies.blocked_by_total": blockers.length,
      "dependencies.blocked_by_open": open,
      "dependencies.blocked": open > 0,
      "dependencies.status": "ok",
    },
  };
}
