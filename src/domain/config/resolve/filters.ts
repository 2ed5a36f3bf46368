import type { FilterNode, Predicate } from "../../filter/types.ts";
import type { Place } from "../place.ts";
import type { WrittenFilter } from "../schema/filter.ts";
import { Catalog } from "./catalog.ts";

const MAX_NODES = 10_000;
const MAX_REFERENCE_LEVELS = 16;
const PREDICATE_KEYS = ["field", "operator", "value"] as const;

/** The measures are carried along, so that a filter that would be huge is refused without being walked. */
interface Built {
  node: FilterNode;
  size: number;
  referenceLevels: number;
}

interface NamedFilter {
  written: WrittenFilter;
  root: Place;
  built?: Built;
  used: boolean;
}

/** Stands in for a node that has been reported, so that the rest can still be checked. */
const FAULTY: Built = { node: { all: [] }, size: 1, referenceLevels: 0 };

/** Builds filter trees with named filters inlined, and remembers where each predicate was written. */
export class Filters {
  readonly named = new Catalog<NamedFilter>("filter", "filters/");
  readonly #places = new Map<Predicate, Place>();
  readonly #beingBuilt: string[] = [];

  build(written: WrittenFilter, at: Place): FilterNode {
    return this.#root(written, at).node;
  }

  placeOf(predicate: Predicate): Place | undefined {
    return this.#places.get(predicate);
  }

  /** Call it last: an unused filter is still checked as far as that is possible without a source. */
  checkUnused(): void {
    for (const filter of this.named.values()) filter.built ??= this.#root(filter.written, filter.root.key("filter"));
    for (const { used, root } of this.named.values()) if (!used) root.key("id").warn("nothing uses this filter.");
  }

  #root(written: WrittenFilter, at: Place): Built {
    const built = typeof written === "string" ? this.#use(written, at) : this.#node(written, at);
    if (built.size <= MAX_NODES) return built;
    at.error(`has more than ${MAX_NODES} nodes, named filters included. Use \`in\` for long lists of values.`);
    return FAULTY;
  }

  #node(written: Exclude<WrittenFilter, string>, at: Place): Built {
    const keys = Object.keys(written);
    const shapes = new Set(keys.map((key) => (PREDICATE_KEYS.some((known) => known === key) ? "predicate" : key)));
    if (shapes.size !== 1) {
      at.error("must have exactly one of: all, any, not, use, or field with operator and value.");
      return FAULTY;
    }
    if (written.use !== undefined) return this.#use(written.use, at.key("use"));
    if (written.not) {
      const inner = this.#node(written.not, at.key("not"));
      return { ...inner, node: { not: inner.node }, size: inner.size + 1 };
    }
    if (written.all) return this.#group("all", written.all, at);
    if (written.any) return this.#group("any", written.any, at);

    const missing = PREDICATE_KEYS.filter((key) => !keys.includes(key));
    if (missing.length > 0) {
      at.error(`needs field, operator and value, but has no ${missing.join(" and no ")}.`);
      return FAULTY;
    }
    const predicate = { field: written.field, operator: written.operator, value: written.value } as Predicate;
    if (predicate.value === null && at.document.textOf([...at.path, "value"]) === "") {
      at.key("value").error('has no value. Write null if you mean it. A value that starts with "#" needs quotes.');
      return FAULTY;
    }
    this.#places.set(predicate, at);
    return { node: predicate, size: 1, referenceLevels: 0 };
  }

  #group(key: "all" | "any", written: Exclude<WrittenFilter, string>[], at: Place): Built {
    const children = written.flatMap((child, index) => this.#node(child, at.key(key, index)));
    const nodes = children.map(({ node }) => node);
    return {
      node: key === "all" ? { all: nodes } : { any: nodes },
      size: children.reduce((sum, { size }) => sum + size, 1),
      referenceLevels: children.reduce((most, { referenceLevels }) => Math.max(most, referenceLevels), 0),
    };
  }

  #use(id: string, at: Place): Built {
    const filter = this.named.find(id, at);
    if (!filter) return FAULTY;
    filter.used = true;
    if (this.#beingBuilt.includes(id)) {
      const cycle = [...this.#beingBuilt.slice(this.#beingBuilt.indexOf(id)), id];
      at.error(`filters use each other in a circle: ${cycle.join(" -> ")}.`);
      return FAULTY;
    }
    if (!filter.built && this.#beingBuilt.length < MAX_REFERENCE_LEVELS) {
      this.#beingBuilt.push(id);
      filter.built = this.#root(filter.written, filter.root.key("filter"));
      this.#beingBuilt.pop();
    }
    if (!filter.built || filter.built.referenceLevels >= MAX_REFERENCE_LEVELS) {
      at.error(`named filters use each other more than ${MAX_REFERENCE_LEVELS} levels deep.`);
      return FAULTY;
    }
    return { ...filter.built, referenceLevels: filter.built.referenceLevels + 1 };
  }
}
