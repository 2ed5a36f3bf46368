import type { Config } from "../../domain/config/types.ts";
import { messageOf } from "../../domain/errors.ts";
import { costlyGroupsOf, fieldValue } from "../../domain/filter/fields.ts";
import type { Item } from "../../domain/item.ts";
import type { OpenSource } from "../../domain/ports/source.ts";

const CONCURRENT_LOOKUPS = 8;

/** Asks for each group of an item at most once, a few items at a time. What cannot be read stays unknown. */
export function createCostlyFields(config: Config, openSource: OpenSource, warnings: Set<string>) {
  const resolved = new Map<string, Item>();
  const asked = new Set<string>();
  let queue: Promise<unknown> = Promise.resolve();
  const latest = (item: Item) => resolved.get(item.key) ?? item;

  async function readItem(item: Item, fields: string[]): Promise<void> {
    const settings = config.sources[item.sourceId];
    if (!settings) return;
    const missing = fields.filter((field) => fieldValue(item, field) === undefined);
    const groups = costlyGroupsOf(missing, settings).filter((group) => !asked.has(`${item.key} ${group}`));
    if (groups.length === 0) return;
    for (const group of groups) asked.add(`${item.key} ${group}`);
    try {
      resolved.set(item.key, await openSource(settings, config.identities).resolve(item, groups));
    } catch (error) {
      warnings.add(`${item.sourceId}: ${messageOf(error)}`);
    }
  }

  function read(items: Item[], fields: string[]): Promise<unknown> {
    const remaining = items.values();
    const work = async () => {
      for (const item of remaining) await readItem(latest(item), fields);
    };
    queue = queue.then(() => Promise.all(Array.from({ length: CONCURRENT_LOOKUPS }, work)));
    return queue;
  }

  return { latest, read };
}
