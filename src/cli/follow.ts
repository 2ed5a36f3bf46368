import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { safeJson, safeText, usesColour } from "../adapters/log/terminal-text.ts";
import type * as Api from "../domain/api/replies.ts";
import { MINUTE } from "../domain/duration.ts";
import { notedDaemon } from "./address.ts";
import { Client, path, Unreachable } from "./client.ts";
import type { Context } from "./context.ts";
import { ReadableLog } from "./event-text.ts";
import { tell } from "./output.ts";

const POLL_MS = 200;
const PAGE_BYTES = 1024 * 1024;
/** Runs outlive a restart of the daemon, so following one does too. */
const RESTART_PATIENCE_MS = MINUTE;

type Stream = Api.Log["stream"];

/** Prints a stream of a run's output, each call going on where the last one stopped. */
export class LogPrinter {
  private offset: number | null = null;
  private readonly readable = new ReadableLog();
  private readonly runId: string;
  private readonly stream: Stream;
  private readonly target: NodeJS.WriteStream;
  private readonly options: { tail?: number; json?: boolean; raw?: boolean; follow?: boolean };

  constructor(
    runId: string,
    stream: Stream,
    target: NodeJS.WriteStream,
    options: { tail?: number; json?: boolean; raw?: boolean; follow?: boolean } = {},
  ) {
    this.runId = runId;
    this.stream = stream;
    this.target = target;
    this.options = options;
  }

  /** Prints what there is now, and says whether more may come. */
  async catchUp(client: Client): Promise<boolean> {
    const { tail } = this.options;
    let end: number | undefined;
    for (;;) {
      const range = this.offset === null && tail ? { tail } : { offset: this.offset ?? 0, limit: PAGE_BYTES };
      const log = await client.get<Api.Log>(path`/runs/${this.runId}/logs`, { stream: this.stream, ...range });
      this.offset = log.nextOffset;
      const text = this.format(log);
      if (text !== "" && !this.target.write(text)) await once(this.target, "drain");
      if (log.eof || log.length === 0) return log.active;
      // A worker that writes faster than this prints must not starve the other stream.
      end ??= log.size;
      if (log.nextOffset >= end) return true;
    }
  }

  private format(log: Api.Log): string {
    const { json, raw, follow } = this.options;
    if (json) return log.length > 0 ? `${safeJson(log)}\n` : "";
    const text = raw ? log.data : this.readable.next(log.data, log.eof && !(follow && log.active));
    if (!this.target.isTTY) return text;
    return safeText(text, { colour: usesColour(this.target, process.env) });
  }
}

/** Repeats `step` until it says that nothing more will come. */
export async function follow(
  context: Context,
  client: Client,
  step: (client: Client) => Promise<boolean>,
): Promise<void> {
  let lostAt: number | null = null;
  for (;;) {
    try {
      if (!(await step(client))) return;
      lostAt = null;
    } catch (error) {
      if (!(error instanceof Unreachable) || Date.now() - (lostAt ?? Infinity) > RESTART_PATIENCE_MS) throw error;
      if (lostAt === null) tell("The daemon does not answer. Waiting up to a minute for it to come back.");
      lostAt ??= Date.now();
      // Only to an address that the next daemon has noted: the default one may be another project's.
      client = new Client(context.url ?? notedDaemon(context.dataDir)?.url ?? client.url, context);
    }
    await sleep(POLL_MS);
  }
}

export async function catchUpAll(printers: LogPrinter[], client: Client): Promise<boolean> {
  let more = false;
  for (const printer of printers) more = (await printer.catchUp(client)) || more;
  return more;
}

/** A worker's colours must not outlast its output. */
export function resetColours(): void {
  if (usesColour(process.stdout, process.env)) process.stdout.write("\x1b[0m");
}
