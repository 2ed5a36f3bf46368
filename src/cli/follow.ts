import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { safeJson, safeText, usesColour } from "../adapters/log/terminal-text.ts";
import type * as Api from "../domain/api/replies.ts";
import { connect, path, Unreachable, type Client } from "./client.ts";
import type { Context } from "./context.ts";
import { tell } from "./output.ts";

const POLL_MS = 200;
const PAGE_BYTES = 1024 * 1024;
/** Runs outlive a restart of the daemon, so following one does too. */
const RESTART_PATIENCE_MS = 60_000;

type Stream = Api.Log["stream"];

/** Prints a stream of a run's output, each call going on where the last one stopped. */
export class LogPrinter {
  private offset: number | null = null;

  constructor(
    private readonly runId: string,
    private readonly stream: Stream,
    private readonly target: NodeJS.WriteStream,
    private readonly options: { tail?: number; json?: boolean } = {},
  ) {}

  /** Prints what there is now, and says whether more may come. */
  async catchUp(client: Client): Promise<boolean> {
    const { tail } = this.options;
    let end: number | undefined;
    for (;;) {
      const range = this.offset === null && tail ? { tail } : { offset: this.offset ?? 0, limit: PAGE_BYTES };
      const log = await client.get<Api.Log>(path`/runs/${this.runId}/logs`, { stream: this.stream, ...range });
      this.offset = log.nextOffset;
      if (log.length > 0 && !this.target.write(this.format(log))) await once(this.target, "drain");
      if (log.eof || log.length === 0) return log.active;
      // A worker that writes faster than this prints must not starve the other stream.
      end ??= log.size;
      if (log.nextOffset >= end) return true;
    }
  }

  private format(log: Api.Log): string {
    if (this.options.json) return `${safeJson(log)}\n`;
    if (!this.target.isTTY) return log.data;
    return safeText(log.data, { colour: usesColour(this.target, process.env) });
  }
}

/** Repeats `step` until it says that nothing more will come, and gives the client that it last used. */
export async function follow(context: Context, step: (client: Client) => Promise<boolean>): Promise<Client> {
  let lostAt: number | null = null;
  let client = await connect(context);
  for (;;) {
    try {
      if (!(await step(client))) return client;
      lostAt = null;
    } catch (error) {
      if (!(error instanceof Unreachable) || Date.now() - (lostAt ?? Infinity) > RESTART_PATIENCE_MS) throw error;
      if (lostAt === null) tell("The daemon does not answer. Waiting up to a minute for it to come back.");
      lostAt ??= Date.now();
      client = await connect(context);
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
