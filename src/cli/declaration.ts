import type { Command } from "commander";
import type { Exit } from "./context.ts";
import { daemonUrl } from "./flag-values.ts";

type Handler = (context: never, ...args: never[]) => Exit;
export type Lazy = (load: () => Promise<Handler>) => (this: Command) => Promise<void>;

export function command(parent: Command, usage: string, summary: string, example: string): Command {
  return parent.command(usage).description(summary).addHelpText("after", `\nExample:\n  adispatch ${example}`);
}

export function reporting(...declaration: Parameters<typeof command>): Command {
  return command(...declaration).option("--json", "print JSON");
}

export function remote(...declaration: Parameters<typeof command>): Command {
  return reporting(...declaration)
    .option("--url <url>", "the daemon's address (default: found by itself)", daemonUrl)
    .option("--token <token>", "log in with this (default: $ADISPATCH_TOKEN, or the data directory's)");
}
