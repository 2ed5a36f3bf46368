import { SourceError } from "../../domain/errors.ts";
import type { CostlyGroup, FieldValue, Item } from "../../domain/item.ts";
import type { ReadOptions } from "../../domain/ports/source.ts";
import { isFailure, isPassing } from "./failures.ts";

/** How one group of costly fields is read. An error in place of a value leaves just that field unknown. */
interface GroupReader {
  fields: string[];
  read(item: Item, options: ReadOptions): Promise<Record<string, FieldValue | SourceError>>;
  /** What is known when the rest is not. */
  whenUnknown?: Item["fields"];
}

/** `checks` comes after `pull_request`, so that both speak of the same commit. */
const ORDER: CostlyGroup[] = ["pull_request", "checks", "dependencies", "links", "project"];

export function createCostlyFields(readers: Record<CostlyGroup, GroupReader>) {
  /** Set while GitHub gives no answer at all, so that 200 waiting items do not time out one after another. */
  let silence: SourceError | null = null;

  async function valuesOf(group: GroupReader, item: Item, options: ReadOptions) {
    try {
      if (silence && !options.fresh) throw silence;
      const values = await group.read(item, options);
      silence = null;
      return values;
    } catch (error) {
      if (!(error instanceof SourceError) || (options.fresh && isPassing(error))) throw error;
      if (isFailure(error, "outage") && error.facts.status === undefined && !options.signal?.aborted) silence = error;
      return { ...Object.fromEntries(group.fields.map((name) => [name, error])), ...group.whenUnknown };
    }
  }

  return {
    listed(): void {
      silence = null;
    },

    async resolve(item: Item, groups: CostlyGroup[], options: ReadOptions = {}): Promise<Item> {
      if (groups.length === 0) return item;
      const { unknown: unknownBefore, ...rest } = item;
      const resolved = { ...rest, fields: { ...item.fields } };
      const unknown = { ...unknownBefore };
      for (const group of ORDER.filter((name) => groups.includes(name))) {
        for (const [name, value] of Object.entries(await valuesOf(readers[group], resolved, options))) {
          if (value instanceof SourceError) {
            delete resolved.fields[name];
            unknown[name] = value.message;
          } else {
            delete unknown[name];
            resolved.fields[name] = value;
          }
        }
      }
      return Object.keys(unknown).length > 0 ? { ...resolved, unknown } : resolved;
    },
  };
}
