// Usage: npm run bench -- [--rounds N] [ROW...]. docs/performance.md explains the method. Linux only.
import { cli, crash, idle, launch, memory } from "./footprint.ts";
import { requests, webhook } from "./github.ts";
import { report } from "./report.ts";
import { backlog, cron, latency, restart, throughput } from "./starting.ts";

await report({ throughput, backlog, latency, cron, memory, launch, restart, cli, idle, crash, requests, webhook });
