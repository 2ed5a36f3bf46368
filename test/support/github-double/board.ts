import type { Issue } from "./model.ts";

/** A field is a kind (`text`, `number`, `date`), a list of options, or `{ iterations }`. */
export type BoardFields = Record<string, "text" | "number" | "date" | string[] | { iterations: string[] }>;

export class Board {
  readonly cards = new Map<Issue, { values: Map<string, string | number>; archived: boolean }>();
  readonly owner: string;
  readonly number: number;
  fields: BoardFields;

  constructor(owner: string, number: number, fields: BoardFields) {
    this.owner = owner;
    this.number = number;
    this.fields = fields;
  }

  get id() {
    return `PVT_${this.owner}_${this.number}`;
  }

  /** Puts the item on the board if it is not there. */
  set(issue: Issue, values: Record<string, string | number | null> = {}) {
    if (!this.cards.has(issue)) this.cards.set(issue, { values: new Map(), archived: false });
    const card = this.cards.get(issue);
    for (const [name, value] of Object.entries(values)) {
      if (value === null) card.values.delete(name);
      else card.values.set(name, value);
    }
    return card;
  }

  valuesOf(issue: Issue) {
    return Object.fromEntries(this.cards.get(issue)?.values ?? []);
  }
}
