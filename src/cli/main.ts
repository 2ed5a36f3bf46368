#!/usr/bin/env node
import { runCli } from "./program.ts";

// The daemon's code is loaded only by the commands that run it.
process.exit(await runCli(process.argv.slice(2), async () => (await import("./wiring.ts")).local));
