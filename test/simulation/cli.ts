// npm run simulate -- [--seeds N] [--from K] [--trace] [--keep-going]
import { parseArgs } from "node:util";
import { describeFailure, runSeed } from "./seeded/seed.ts";

const { values } = parseArgs({
  options: {
    seeds: { type: "string", default: "300" },
    from: { type: "string", default: "1" },
    trace: { type: "boolean" },
    "keep-going": { type: "boolean" },
  },
});
if (!/^[1-9]\d*$/.test(values.seeds) || !/^\d+$/.test(values.from)) {
  console.error("--seeds and --from take whole numbers, as in: npm run simulate -- --seeds 2000 --from 1");
  process.exit(2);
}

const first = Number(values.from);
const began = performance.now();
let seed = first;
let failures = 0;

process.on("uncaughtException", (error) => {
  console.log(describeFailure(seed, [String(error.stack)]));
  process.exit(1);
});

for (; seed < first + Number(values.seeds) && (failures === 0 || values["keep-going"]); seed++) {
  const violations = await runSeed(seed, { onTrace: values.trace ? console.log : undefined });
  if (violations.length === 0) continue;
  failures++;
  console.log(describeFailure(seed, violations));
}

const seconds = ((performance.now() - began) / 1000).toFixed(1);
console.log(`Seeds ${first} to ${seed - 1}: ${failures} failed, in ${seconds} s.`);
process.exitCode = failures > 0 ? 1 : 0;
