import { PassThrough, Writable } from "node:stream";
import type { V1Status } from "@kubernetes/client-node";
import { Exec } from "./client-library.ts";
import { type ClusterApi, ClusterError, unreachable } from "./api.ts";

const STDIN_CHANNEL = Buffer.of(0);
const COMPLAINT_CHARACTERS = 500;

/** The script itself failed, so trying again would not help. */
export class CommandFailed extends Error {}

export interface CommandPlace {
  api: ClusterApi;
  pod: string;
  container: "worker" | "keeper";
  signal: AbortSignal;
  /** A connection to a lost node stays open, so silence for this long counts as a broken one. */
  silenceMs?: number;
}

type Socket = Awaited<ReturnType<Exec["exec"]>>;

/** A shell script that runs in a pod, through the API server. */
export class RemoteCommand {
  /** Ends only if the script succeeds, and otherwise fails. Destroying it hangs up. */
  readonly output = new PassThrough();
  private readonly input = new PassThrough();
  private readonly opening: Promise<Socket | undefined>;
  private readonly silence: NodeJS.Timeout;
  private socket: Socket | undefined;
  private complaint = "";

  constructor({ api, pod, container, signal, silenceMs = 20_000 }: CommandPlace, script: string) {
    const abort = () => this.output.destroy(signal.reason);
    signal.addEventListener("abort", abort);
    this.silence = setTimeout(() => this.fail(new ClusterError(`no answer from pod ${pod}`)), silenceMs);
    const closed = new Promise<undefined>((resolve) => {
      // Whoever reads it gets the error, also later.
      this.output.on("error", () => {});
      this.output.on("close", () => {
        signal.removeEventListener("abort", abort);
        clearTimeout(this.silence);
        this.socket?.terminate();
        resolve(undefined);
      });
    });
    if (signal.aborted) abort();
    const connecting = this.connect(api, pod, container, script).catch((error: { message?: string }) => {
      if (error.message?.endsWith(": 401")) api.forgetConfig();
      return void this.fail(new ClusterError(`no connection to pod ${pod}: ${error.message}`));
    });
    this.opening = Promise.race([connecting, closed]);
  }

  /** Settles once the bytes are on their way. A failure shows in `output`. */
  async write(bytes: Uint8Array | string): Promise<void> {
    const socket = await this.opening;
    if (!socket || this.output.destroyed) return;
    // The client's own way to send knows no backpressure.
    await new Promise((resolve) => socket.send(Buffer.concat([STDIN_CHANNEL, Buffer.from(bytes)]), resolve));
    if (!this.output.destroyed) this.silence.refresh();
  }

  endInput(): void {
    this.input.end();
  }

  private async connect(api: ClusterApi, pod: string, container: string, script: string): Promise<Socket> {
    const sink = (take: (chunk: Buffer) => void) =>
      new Writable({
        write: (chunk: Buffer, _, done) => {
          if (!this.output.destroyed && !this.output.writableEnded) take(chunk);
          done();
        },
      });
    const stdout = sink((chunk) => {
      this.silence.refresh();
      if (!this.output.write(chunk)) this.socket?.pause();
    });
    const stderr = sink((chunk) => (this.complaint = (this.complaint + chunk).slice(0, COMPLAINT_CHARACTERS)));
    const command = ["sh", "-c", script];
    const ended = (status: V1Status) => this.conclude(status);
    const exec = new Exec(api.config);
    const socket = await exec.exec(api.namespace, pod, container, command, stdout, stderr, this.input, false, ended);
    this.socket = socket;
    this.output.on("drain", () => socket.resume());
    socket.on("close", () => this.fail(new ClusterError(`the connection to pod ${pod} broke`)));
    if (this.output.destroyed) socket.terminate();
    return socket;
  }

  private conclude({ status, message, details }: V1Status): void {
    if (status === "Success") return void this.output.end();
    const code = Number(details?.causes?.find(({ reason }) => reason === "ExitCode")?.message);
    // A higher code is a signal: the container is going down.
    this.fail(code < 128 ? new CommandFailed(this.complaint.trim() || `exit code ${code}`) : unreachable(message));
  }

  private fail(error: Error): void {
    if (!this.output.writableEnded) this.output.destroy(error);
  }
}

export async function runInPod(place: CommandPlace, script: string): Promise<string> {
  return (await new RemoteCommand(place, script).output.toArray()).join("");
}
