import { appendFileSync, mkdirSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MAX_RESULT_BYTES } from "../../domain/worker/result-file.ts";
import { FILES, STREAMS } from "../shared/data-layout.ts";
import { PRIVATE_FILE, statOf } from "../shared/local-files.ts";
import { newestSegment, segmentFile } from "../shared/segments.ts";
import { CommandFailed, type CommandPlace, RemoteCommand } from "./remote-command.ts";
import { SERVE_OUTPUT } from "./scripts.ts";

const MAX_ANSWER_BYTES = 2 * 1024 * 1024;
/** How often the keeper looks for new output before it answers that there is none, and the seconds between. */
const WAITS = { busy: "20 0.05", quiet: "8 0.5" };

export interface Report {
  endedAt: number;
  /** `exit=N`, `noexec`, `overdue`, `disrupted`, `gap`. */
  notes: string[];
}

/**
 * Mirrors the keeper's output segments into the job's folder, where the pump reads them. The local files' sizes are
 * the place to go on from, so no break can lose or repeat a byte.
 */
export class SpoolReader {
  private readonly command: RemoteCommand;
  private readonly chunks: AsyncIterator<Buffer>;
  private buffered: Buffer = Buffer.alloc(0);
  private wasQuiet = false;
  private readonly jobDir: string;

  constructor(place: CommandPlace, jobDir: string) {
    this.jobDir = jobDir;
    this.command = new RemoteCommand(place, SERVE_OUTPUT);
    this.chunks = this.command.output[Symbol.asyncIterator]();
  }

  /** Fetches the next output. Once that is all and the job has ended, it fetches the result file and reports. */
  async fetch(isInHurry: boolean): Promise<Report | null> {
    const { jobDir } = this;
    const places = STREAMS.map((stream) => {
      const segment = newestSegment(jobDir, stream);
      return `${segment} ${statOf(segmentFile(jobDir, stream, segment))?.size ?? 0}`;
    });
    await this.command.write(`${places.join(" ")} ${this.wasQuiet && !isInHurry ? WAITS.quiet : WAITS.busy}\n`);
    this.wasQuiet = true;
    for (;;) {
      const [kind, first = "", second, ...notes] = (await this.line()).split(" ");
      if (kind === "more") return null;
      // The node's clock may differ from ours, so it tells how long ago.
      const ago = Math.round((Number(second) - Number(first)) * 1000);
      if (kind === "ended") return { endedAt: Date.now() - (ago || 0), notes };
      if (kind === "result") await this.saveResult(first, count(second));
      else if (kind === "stdout" || kind === "stderr") {
        const path = segmentFile(jobDir, kind, count(first));
        appendFileSync(path, await this.bytes(count(second)), { mode: PRIVATE_FILE });
        this.wasQuiet = false;
      } else throw garbled();
    }
  }

  close(): void {
    this.command.output.destroy();
  }

  /** One that is too large or no file gets a stand-in of its kind, for the common checks to refuse. */
  private async saveResult(kind: string, size: number): Promise<void> {
    const path = join(this.jobDir, FILES.result);
    if (kind !== "file") return void mkdirSync(path, { recursive: true });
    writeFileSync(path, size > MAX_RESULT_BYTES ? "" : await this.bytes(size), { mode: PRIVATE_FILE });
    truncateSync(path, size);
  }

  private async line(): Promise<string> {
    while (!this.buffered.includes("\n")) await this.receive();
    return (await this.bytes(this.buffered.indexOf("\n") + 1)).toString().trim();
  }

  private async bytes(length: number): Promise<Buffer> {
    while (this.buffered.length < length) await this.receive();
    const taken = this.buffered.subarray(0, length);
    this.buffered = this.buffered.subarray(length);
    return taken;
  }

  private async receive(): Promise<void> {
    const { done, value } = await this.chunks.next();
    if (done || this.buffered.length > MAX_ANSWER_BYTES) throw garbled();
    this.buffered = Buffer.concat([this.buffered, value]);
  }
}

const garbled = () => new CommandFailed("the keeper's answer makes no sense. Does the image have stat, tail and head?");

function count(text = ""): number {
  if (!/^\d{1,15}$/.test(text)) throw garbled();
  return Number(text);
}
