import type * as Api from "../../domain/api/replies.ts";
import { connect, path } from "../client.ts";
import { commandLine } from "../command-line.ts";
import { EXIT, type Context, type Exit } from "../context.ts";
import { catchUpAll, follow, LogPrinter, resetColours } from "../follow.ts";
import { print, printJson, report, tell, textOf } from "../output.ts";
import { messageOfRun, resolveRunId, shortId, stateOf, timeTaken } from "../run-words.ts";

interface Options extends Context {
  param?: [string, string][];
  follow?: boolean;
}

export async function run(options: Options, workflowId: string, item?: string): Exit {
  const client = await connect(options);
  const parameters = options.param && Object.fromEntries(options.param);
  const started = await client.post<Api.Started>(path`/workflows/${workflowId}/start`, { item, parameters });
  const { id } = started.run;
  if (!options.follow) {
    return report(options, started, () => {
      print(`Started ${id}`);
      tell(`Follow it with: ${commandLine(options, "logs", shortId(id), "--follow")}`);
    });
  }

  tell(`Started ${id}. Ctrl-C stops following it, not the run.`);
  const ended = await followRun(options, id);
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

async function followRun(context: Context, id: string): Promise<Api.RunDetail> {
  // With --json, stdout is for the final reply alone.
  const printers = [
    new LogPrinter(id, "stdout", context.json ? process.stderr : process.stdout),
    new LogPrinter(id, "stderr", process.stderr),
  ];
  let after = 0;
  const client = await follow(context, async (client) => {
    const more = await catchUpAll(printers, client);
    const { events, nextAfter } = await client.get<Api.EventList>(path`/runs/${id}/events`, { after });
    after = nextAfter;
    tell(...events.flatMap(describeWait));
    return more;
  });
  resetColours();
  return client.get<Api.RunDetail>(path`/runs/${id}`);
}

/** Why a run may be silent for a while. */
function describeWait({ type, payload }: Api.Event): string[] {
  if (type === "run.status" && payload.to === "cancelling") return ["The run is being cancelled."];
  if (type === "run.status" && payload.to === "recovery_pending") return ["The run waits for a person to recover it."];
  if (type !== "lifecycle.action") return [];
  const retry = typeof payload.retryInMs === "number" ? `, next try in ${Math.ceil(payload.retryInMs / 1000)}s` : "";
  return [`${payload.hook} ${payload.name}: ${payload.status}${retry}`];
}
