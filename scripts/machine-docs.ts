// Redraws the diagrams in docs/machines.md: each is the Mermaid block under a heading that names a machine.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { toMermaid } from "../src/domain/chart-mermaid.ts";
import { describeMachines } from "../src/machines/describe.ts";

export const PAGE = join(import.meta.dirname, "../docs/machines.md");

export function withCurrentDiagrams(page: string): string {
  return describeMachines().reduce((text, chart) => {
    const diagram = new RegExp(`(^## ${chart.name}\\n(?:(?!^## )[^])*?^\`\`\`mermaid\\n)[^\`]*`, "m");
    if (!diagram.test(text))
      throw new Error(`docs/machines.md needs a section "## ${chart.name}" with a mermaid block.`);
    return text.replace(diagram, (_, start: string) => start + toMermaid(chart));
  }, page);
}

if (process.argv[1] === import.meta.filename) writeFileSync(PAGE, withCurrentDiagrams(readFileSync(PAGE, "utf8")));
