import { runCli } from "./program.ts";

// The daemon's code is loaded only by the commands that run it.
void runCli(process.argv.slice(2), async () => (await import("./wiring.ts")).local).then((code) => process.exit(code));
