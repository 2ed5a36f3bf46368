// npm run simulate:mutations: breaks one safeguard at a time, and fails unless the simulation notices each.
import { type Patch, simulate } from "./bundle.ts";

const MOST_SEEDS = 1000;

const MUTATIONS: Record<string, Patch> = {
  "commit barrier": { file: "src/actors/durable/effects.ts", from: "await committed;", to: "await null;" },
  // The claim is the executor's, so it is the simulated one's that breaks here. The executor suite tests the real ones.
  "start claim": {
    file: "test/simulation/world/processes.ts",
    from: "const isClaimed = () => this.claims.has(keyOf(job));",
    to: "const isClaimed = () => false;",
  },
  "marker lookup": { file: "src/actors/bindings/hook-chain.ts", from: "if (!found) return", to: "if (true) return" },
  "settling time": { file: "src/machines/hook-chain.ts", from: "SETTLING_MS = 5_000", to: "SETTLING_MS = 0" },
  "global limit": { file: "src/actors/books/ledger.ts", from: 'const keys = [":", ', to: "const keys = [" },
  "active hours": { file: "src/domain/restraints.ts", from: "if (closes <= opens)", to: "if (true)" },
  "daily budget": { file: "src/domain/restraints.ts", from: "if (spent < cap) continue;", to: "continue;" },
  "rejected login": {
    file: "src/domain/restraints.ts",
    from: "if (pause) return",
    to: 'if (pause?.kind === "usage_limit") return',
  },
  "already handled": {
    file: "src/actors/planning/obstacles.ts",
    from: "if (!handled) return null;",
    to: "return null;",
  },
};

for (const [name, patch] of Object.entries(MUTATIONS)) {
  const [{ output }] = await simulate([{ from: 1, seeds: MOST_SEEDS }], patch);
  const [, seed, violation] = /^Seed (\d+) fails:\n\s*(.*)/m.exec(output) ?? [];
  console.log(seed ? `${name}: caught after ${seed} seed(s): ${violation}` : `${name}: NOT CAUGHT\n${output}`);
  if (!seed) process.exitCode = 1;
}
