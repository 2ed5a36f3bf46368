import { toMermaid } from "../../domain/chart-mermaid.ts";
import { Refusal } from "../../domain/errors.ts";
import { describeMachines } from "../../machines/describe.ts";
import type { Context, Exit } from "../context.ts";
import { printJson } from "../output.ts";

export async function machines({ format }: Context & { format: "mermaid" | "json" }, name?: string): Exit {
  const all = describeMachines();
  const charts = all.filter((chart) => name === undefined || chart.name === name);
  const [first] = charts;
  if (!first) {
    throw new Refusal("usage", `There is no machine "${name}". Use one of: ${all.map((it) => it.name).join(", ")}.`);
  }
  if (format === "json") return printJson(name === undefined ? { machines: charts } : first);
  // A Mermaid file holds one diagram, so several are printed as Markdown.
  const sections = charts.map((chart) => `## ${chart.name}\n\n\`\`\`mermaid\n${toMermaid(chart)}\`\`\`\n`);
  process.stdout.write(name === undefined ? sections.join("\n") : toMermaid(first));
}
