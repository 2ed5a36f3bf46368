import { connect } from "../client.ts";
import type { Context, Exit } from "../context.ts";
import { follow } from "../follow.ts";
import { resolveRunId } from "../ids.ts";
import { catchUpAll, type LogOptions, LogPrinter, resetColours } from "../log-printer.ts";
import { tell } from "../output.ts";

interface Options extends Context, LogOptions {
  stream?: "stdout" | "stderr";
}

export async function logs(options: Options, prefix: string): Exit {
  const client = await connect(options);
  const id = await resolveRunId(client, prefix);
  const printers = options.stream
    ? [new LogPrinter(id, options.stream, process.stdout, options)]
    : [
        new LogPrinter(id, "stdout", process.stdout, options),
        new LogPrinter(id, "stderr", options.json ? process.stdout : process.stderr, options),
      ];
  if (options.follow && process.stderr.isTTY) tell(`Following ${id} until it ends.`);
  if (options.follow) await follow(options, client, (it) => catchUpAll(printers, it));
  else await catchUpAll(printers, client);
  resetColours();
}
