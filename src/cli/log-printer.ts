import { once } from "node:events";
import { safeJson, safeText, usesColour } from "../adapters/log/terminal-text.ts";
import type * as Api from "../domain/api/replies.ts";
import { type Client, path } from "./client.ts";
import { ReadableLog } from "./event-text.ts";

const PAGE_BYTES = 1024 * 1024;

type Stream = Api.Log["stream"];

export interface LogOptions {
  tail?: number;
  json?: boolean;
  raw?: boolean;
  follow?: boolean;
}

/** Prints a stream of a run's output, each call going on where the last one stopped. */
export class LogPrinter {
  private offset: number | null = null;
  private readonly readable = new ReadableLog();
  private readonly route: string;
  private readonly stream: Stream;
  private readonly target: NodeJS.WriteStream;
  private readonly options: LogOptions;

  constructor(runId: string, stream: Stream, target: NodeJS.WriteStream, options: LogOptions) {
    this.route = path`/runs/${runId}/logs`;
    this.stream = stream;
    this.target = target;
    this.options = options;
  }

  /** Prints what there is now, and says whether to come back for more. */
  catchUp(client: Client): Promise<boolean> {
    const { tail, json, follow } = this.options;
    // A download is several times faster, but it has no offsets, and its chunks may end within a character.
    return tail || json || follow || this.target.isTTY ? this.printPages(client) : this.printDownload(client);
  }

  private async printDownload(client: Client): Promise<false> {
    for await (const bytes of client.download(`${this.route}/download?stream=${this.stream}`)) {
      await this.write(this.options.raw ? bytes : this.readable.next(bytes, false));
    }
    await this.write(this.readable.next(Buffer.alloc(0), true));
    return false;
  }

  private async printPages(client: Client): Promise<boolean> {
    const { tail } = this.options;
    let end: number | undefined;
    for (;;) {
      const range = this.offset === null && tail ? { tail } : { offset: this.offset ?? 0, limit: PAGE_BYTES };
      const log = await client.get<Api.Log>(this.route, { stream: this.stream, ...range });
      this.offset = log.nextOffset;
      await this.write(this.format(log));
      if (log.eof || log.length === 0) return log.active;
      // A worker that writes faster than this prints must not starve the other stream.
      end ??= log.size;
      if (log.nextOffset >= end) return true;
    }
  }

  private format(log: Api.Log): string | Buffer {
    const { json, raw, follow } = this.options;
    if (json) return log.length > 0 ? `${safeJson(log)}\n` : "";
    const output = raw ? log.data : this.readable.next(Buffer.from(log.data), log.eof && !(follow && log.active));
    if (!this.target.isTTY) return output;
    return safeText(output.toString(), { colour: usesColour(this.target, process.env) });
  }

  private async write(output: string | Buffer): Promise<void> {
    if (output.length > 0 && !this.target.write(output)) await once(this.target, "drain");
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
