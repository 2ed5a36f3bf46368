import type * as Api from "../../domain/api/replies.ts";
import { type Client, connect, path } from "../client.ts";
import { commandLine } from "../command-line.ts";
import { EXIT, type Context, type Exit } from "../context.ts";
import { follow } from "../follow.ts";
import { resolveRunId } from "../ids.ts";
import { catchUpAll, LogPrinter, resetColours } from "../log-printer.ts";
import { print, printJson, report, tell, textOf } from "../output.ts";
import { messageOfRun, shortId, stateOf, timeTaken } from "../run-words.ts";

interface Options extends Context {
  param?: [string, string][];
  follow?: boolean;
}

export async function run(options: Options, workflowId: string, item?: string): Exit {
  const parameters = options.param && Object.fromEntries(options.param);
  return start(options, await connect(options), workflowId, { item, parameters });
}

export async function rerun(options: Options, prefix: string): Exit {
  const client = await connect(options);
  const earlier = await client.get<Api.RunDetail>(path`/runs/${await resolveRunId(client, prefix)}`);
  const parameters = { ...earlier.parameters, ...Object.fromEntries(options.param ?? []) };
  return start(options, client, earlier.workflowId, { item: earlier.sourceItemKey ?? undefined, parameters });
}

async function start(options: Options, client: Client, workflowId: string, request: object): Exit {
  const started = await client.post<Api.Started>(path`/workflows/${workflowId}/start`, request);
  const { id } = started.run;
  if (!options.follow) {
    return report(options, started, () => {
      print(`Started ${id}`);
      tell(`Follow it with: ${commandLine(options, "logs", shortId(id), "--follow")}`);
    });
  }

  tell(`Started ${id}. Ctrl-C stops following it, not the run.`);
  const ended = await followRun(options, client, id);
  if (options.json) printJson({ run: ended });
  const took = timeTaken(ended);
  const message = messageOfRun(ended);
  tell(`Ended: ${textOf(stateOf(ended))}${took ? ` after ${took}` : ""}${message ? `: ${message}` : ""}`);
  return ended.outcome === "success" ? EXIT.ok : EXIT.failed;
}

export async function cancel(options: Context & { reason?: string }, prefix: string): Exit {
  const client = await connect(options);
  const id = await resolveRunId(client, prefix);
  const reply = await client.post<Api.Cancelling>(path`/runs/${id}/cancel`, { reason: options.reason });
  report(options, reply, () => print(`Cancelling ${id}`));
}

export async function recover(options: Context & { assumeGone?: boolean }, prefix: string): Exit {
  const client = await connect(options);
  const id = await resolveRunId(client, prefix);
  const reply = await client.post<Api.RecoveryAccepted>(path`/runs/${id}/recovery/retry`, {
    assumeGone: options.assumeGone,
  });
  report(options, reply, () => print(`Recovering ${id}`));
}

async function followRun(context: Context, first: Client, id: string): Promise<Api.RunDetail> {
  // With --json, stdout is for the final reply alone.
  const printers = [
    new LogPrinter(id, "stdout", context.json ? process.stderr : process.stdout, { follow: true }),
    new LogPrinter(id, "stderr", process.stderr, { follow: true }),
  ];
  let after = 0;
  let ended!: Api.RunDetail;
  await follow(context, first, async (client) => {
    const more = await catchUpAll(printers, client);
    const { events, nextAfter } = await client.get<Api.EventList>(path`/runs/${id}/events`, { after });
    after = nextAfter;
    tell(...events.flatMap(describeWait));
    if (!more) ended = await client.get<Api.RunDetail>(path`/runs/${id}`);
    return more;
  });
  resetColours();
  return ended;
}

/** Why a run may be silent for a while. */
function describeWait({ type, payload }: Api.Event): string[] {
  if (type === "run.status" && payload.to === "cancelling") return ["The run is being cancelled."];
  if (type === "run.status" && payload.to === "recovery_pending") return ["The run waits for a person to recover it."];
  if (type === "run.status" && payload.to === "waiting") return ["The run waits for a usage limit to reset."];
  if (type !== "lifecycle.action") return [];
  const retry = typeof payload.retryInMs === "number" ? `, next try in ${Math.ceil(payload.retryInMs / 1000)}s` : "";
  return [`${payload.hook} ${payload.name}: ${payload.status}${retry}`];
}
