// npm run soak [-- --runs N --kills N --seed N | --flood]
import { parseArgs } from "node:util";
import buildOnce from "../support/build.ts";
import { flood } from "./flood.ts";
import { killAndRestart } from "./kills.ts";

const { values: flags } = parseArgs({
  options: {
    runs: { type: "string", default: "1000" },
    kills: { type: "string", default: "200" },
    seed: { type: "string", default: String(Date.now() % 1e9) },
    flood: { type: "boolean", default: false },
  },
});
const [runs, kills, seed] = [flags.runs, flags.kills, flags.seed].map(Number);
if (![runs, kills, seed].every(Number.isSafeInteger) || kills < 1 || runs < kills) {
  console.error("--runs, --kills and --seed take whole numbers, with at least one kill and one run for each kill.");
  process.exit(2);
}

const removeBuild = buildOnce({ config: {} });
try {
  const faults = flags.flood ? await flood() : await killAndRestart({ runs, kills, seed });
  for (const fault of faults.slice(0, 50)) console.error(`FAULT ${fault}`);
  process.exitCode = faults.length > 0 ? 1 : 0;
} finally {
  removeBuild();
}
