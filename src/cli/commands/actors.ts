import type * as Api from "../../domain/api/replies.ts";
import { connect, path } from "../client.ts";
import type { Context, Exit } from "../context.ts";
import { print, printFacts, report } from "../output.ts";
import { printTable } from "../table.ts";
import { relativeTime } from "../words.ts";

export async function actors(context: Context, id?: string): Exit {
  const client = await connect(context);
  if (id === undefined) {
    return report(context, await client.get<Api.ActorList>("/actors"), ({ actors }) =>
      printTable(
        ["id", "machine", "state"],
        actors.map((it) => [it.id, it.machine, it.leaves.join(", ")]),
      ),
    );
  }
  report(context, await client.get<Api.ActorDetail>(path`/actors/${id}`), (actor) => {
    printFacts([
      ["Actor", actor.id],
      ["State", actor.leaves.join(", ")],
      ["Timers", actor.deadlines.map(({ event, at }) => `${event} ${relativeTime(at)}`).join(", ")],
      ["Context", JSON.stringify(actor.context)],
    ]);
    print("");
    printTable(
      ["when", "event", "to"],
      actor.transitions.map(({ at, event, to }) => [relativeTime(at), event, to.join(", ")]),
    );
  });
}
