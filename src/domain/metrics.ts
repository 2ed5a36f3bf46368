// Metrics, and Prometheus's text format for them.

type Labels = Record<string, string>;

export interface Sample {
  /** Such as `_bucket`. */
  suffix?: string;
  labels?: Labels;
  /** `null` is unknown, and left out. */
  value: number | null;
}

export interface Metric {
  name: string;
  type: "counter" | "gauge" | "histogram";
  help: string;
  samples: Sample[];
}

export class Histogram {
  private readonly counts: number[];
  private sum = 0;
  private readonly bounds: number[];

  /** `bounds` ascend. */
  constructor(bounds: number[]) {
    this.bounds = bounds;
    this.counts = [...bounds, Infinity].map(() => 0);
  }

  observe(value: number): void {
    const bucket = this.bounds.findIndex((bound) => value <= bound);
    this.counts[bucket === -1 ? this.bounds.length : bucket]!++;
    this.sum += value;
  }

  samples(labels: Labels = {}): Sample[] {
    let total = 0;
    const buckets = this.counts.map((count, index) => ({
      suffix: "_bucket",
      labels: { ...labels, le: String(this.bounds[index] ?? "+Inf") },
      value: (total += count),
    }));
    return [...buckets, { suffix: "_sum", labels, value: this.sum }, { suffix: "_count", labels, value: total }];
  }
}

export function prometheusText(metrics: Metric[]): string {
  const lines = metrics.flatMap(({ name, type, help, samples }) => [
    `# HELP adispatch_${name} ${help}`,
    `# TYPE adispatch_${name} ${type}`,
    ...samples
      .filter(({ value }) => value !== null)
      .map(({ suffix = "", labels = {}, value }) => `adispatch_${name}${suffix}${labelText(labels)} ${value}`),
  ]);
  return `${lines.join("\n")}\n`;
}

function labelText(labels: Labels): string {
  const escaped = (text: string) => text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n");
  const pairs = Object.entries(labels).map(([name, value]) => `${name}="${escaped(value)}"`);
  return pairs.length > 0 ? `{${pairs.join(",")}}` : "";
}
