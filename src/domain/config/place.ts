import type { Findings } from "./problems.ts";
import type { ConfigProblem } from "./types.ts";

export type Path = readonly (string | number)[];

/** One parsed config file. */
export interface ConfigDocument {
  /** Relative to the config directory. */
  file: string;
  /** `null` when the file could not be read or parsed, which has been reported already. */
  data: Record<string, unknown> | null;
  /** The line of a value, or of the nearest thing around it. */
  lineOf(path: Path): number | null;
  /** A scalar as it was typed: `1.10` where the data says 1.1. */
  textOf(path: Path): string | undefined;
}

function formatPath(path: Path): string {
  return path.map((step, index) => (typeof step === "number" ? `[${step}]` : index ? `.${step}` : step)).join("");
}

/** The paths in one file that the schema turned down. */
class Damage {
  readonly #removed = new Set<string>();
  readonly #around = new Set<string>();

  add(path: Path): void {
    this.#removed.add(JSON.stringify(path));
    for (const outer of prefixesOf(path)) this.#around.add(outer);
  }

  covers(path: Path): boolean {
    return this.#removed.size > 0 && prefixesOf(path).some((outer) => this.#removed.has(outer));
  }

  touches(path: Path): boolean {
    return this.#removed.size > 0 && (this.#around.has(JSON.stringify(path)) || this.covers(path));
  }
}

function prefixesOf(path: Path): string[] {
  return Array.from({ length: path.length + 1 }, (_, length) => JSON.stringify(path.slice(0, length)));
}

/** A position in a config file, and the way to report something about it. */
export class Place {
  readonly document: ConfigDocument;
  readonly #findings: Findings;
  readonly path: Path;
  readonly damage;

  constructor(document: ConfigDocument, findings: Findings, path: Path = [], damage = new Damage()) {
    this.document = document;
    this.#findings = findings;
    this.path = path;
    this.damage = damage;
  }

  key(...steps: Path): Place {
    return new Place(this.document, this.#findings, [...this.path, ...steps], this.damage);
  }

  /** A line of a text file that this value names. */
  inFile(file: string, line: number): Place {
    return new Place({ file, data: null, lineOf: () => line, textOf: () => undefined }, this.#findings);
  }

  /** The schema has turned down this value or a part of it. Further complaints would only be echoes of that. */
  get damaged(): boolean {
    return this.damage.touches(this.path);
  }

  error(message: string): void {
    if (!this.damaged) this.schemaError(message);
  }

  schemaError(message: string): void {
    this.#findings.errors.push(this.problem(message));
  }

  warn(message: string): void {
    if (!this.damaged) this.#findings.warnings.push(this.problem(message));
  }

  problem(message: string): ConfigProblem {
    return { file: this.document.file, line: this.document.lineOf(this.path), path: formatPath(this.path), message };
  }

  /** A number or boolean becomes the text that was typed, so `1.10` and `007` keep their digits. */
  asText(value: string | number | boolean): string {
    return typeof value === "string" ? value : (this.document.textOf(this.path) ?? String(value));
  }
}
