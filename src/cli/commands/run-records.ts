// What a run leaves beside its output: its events and its kept files.
import { pipeline } from "node:stream/promises";
import type * as Api from "../../domain/api/replies.ts";
import { Refusal } from "../../domain/errors.ts";
import { connect, path } from "../client.ts";
import type { Context, Exit } from "../context.ts";
import { describePayload } from "../event-text.ts";
import { resolveRunId } from "../ids.ts";
import { print, report } from "../output.ts";
import { printTable } from "../table.ts";

export async function events(context: Context, prefix: string): Exit {
  const client = await connect(context);
  const route = path`/runs/${await resolveRunId(client, prefix)}/events`;
  const all: Api.EventList = { events: [], hasMore: true, nextAfter: 0 };
  while (all.hasMore) {
    const page = await client.get<Api.EventList>(route, { after: all.nextAfter, limit: 5000 });
    Object.assign(all, page, { events: all.events.concat(page.events) });
  }
  report(context, all, ({ events }) =>
    printTable(
      ["time", "from", "type", "details"],
      events.map((it) => [it.timestamp, it.origin, it.type, describePayload(it.type, it.payload)]),
    ),
  );
}

export async function kept(context: Context, prefix: string, file?: string): Exit {
  if (file !== undefined && process.stdout.isTTY) {
    throw new Refusal("usage", "A kept file can hold anything, so it is not shown here. Add > FILE, or | less.");
  }
  const client = await connect(context);
  const route = path`/runs/${await resolveRunId(client, prefix)}/kept`;
  if (file !== undefined) {
    return pipeline(client.download(route + path`/${file}`), process.stdout, { end: false });
  }
  report(context, await client.get<Api.KeptFiles>(route), ({ files }) => {
    if (files.length === 0) return print("The run kept no files.");
    printTable(
      ["bytes", "path"],
      files.map((it) => [it.size, it.path]),
    );
  });
}
