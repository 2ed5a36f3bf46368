// Usage: [SCALE=0.1] npm run bench:growth -- [--rounds N] [ROW...]. docs/performance.md explains the method.
import { report } from "../report.ts";
import { active } from "./active.ts";
import { logs } from "./logs.ts";
import { pages } from "./pages.ts";
import { downtime, items, workflows } from "./planning.ts";
import { listeners, series } from "./steady.ts";
import { stored } from "./stored.ts";

const rows = { active, stored, workflows, items, downtime, series, listeners, logs, pages };
await report(rows, ["A tenth", "Full size"]);
