import { setTimeout as sleep } from "node:timers/promises";
import type * as Api from "../../domain/api/replies.ts";
import { Refusal } from "../../domain/errors.ts";
import { notedDaemon } from "../address.ts";
import { connect, Unreachable, type Client } from "../client.ts";
import type { Context, Exit } from "../context.ts";
import { print, printJson, tell } from "../output.ts";
import { counted, roughDuration } from "../words.ts";

const POLL_MS = 100;

interface Options extends Context {
  wait?: boolean;
  timeout?: number;
  reason?: string;
}

export const drain = (options: Options) => stop(options, "/shutdown/drain", {}, "Waiting for");
export const cancelAll = (options: Options) =>
  stop(options, "/shutdown/cancel-all", { reason: options.reason }, "Cancelling");

async function stop(options: Options, route: string, body: object, verb: string): Exit {
  const client = await connect(options);
  const askedAt = Date.now();
  const reply = await client.post<Api.ShuttingDown>(route, body);
  const active = reply.activeRuns.length;
  if (!options.json)
    print(active > 0 ? `${verb} ${counted(active, "run")}; then the daemon stops.` : "The daemon is stopping.");
  if (options.wait) await waitUntilStopped(client, options, askedAt);
  if (options.json) printJson(reply);
  else if (options.wait) print("The daemon has stopped.");
}

async function waitUntilStopped(client: Client, { timeout, dataDir }: Options, askedAt: number): Promise<void> {
  const deadline = askedAt + (timeout ?? Infinity);
  let told = "";
  while (Date.now() < deadline) {
    try {
      const signal = AbortSignal.timeout(Math.max(1, Math.min(deadline - Date.now(), 10_000)));
      const status = await client.get<Api.Status>("/status", {}, signal);
      // A service manager has already started the next one.
      if (Date.parse(status.startedAt) > askedAt && !status.scheduler.draining && !status.scheduler.stopping) return;
      const busy = Object.entries(status.usage.byWorkflow).filter(([, { active }]) => active > 0);
      const waitingFor = busy.map(([id, { active }]) => `${counted(active, "run")} of ${id}`).join(", ");
      if (waitingFor && waitingFor !== told) tell(`Still active: ${(told = waitingFor)}`);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // The port closes before the data directory is free; the note goes after it.
      if (error instanceof Unreachable && error.refused && notedDaemon(dataDir)?.url !== client.url) return;
    }
    await sleep(POLL_MS);
  }
  throw new Refusal(
    "wait_timed_out",
    `The daemon has not stopped after ${roughDuration(timeout!)}. It goes on stopping.`,
  );
}
