import type * as Api from "../../domain/api/replies.ts";
import { formatProblem } from "../../domain/config/problems.ts";
import { connect } from "../client.ts";
import type { Context, Exit } from "../context.ts";
import { doubtful, print, report } from "../output.ts";

export async function reload(context: Context): Exit {
  const reply = await (await connect(context)).post<Api.Reloaded>("/config/reload");
  report(context, reply, ({ changed, version, diff, resetOverrides, warnings }) => {
    print(changed ? `Loaded config version ${version}.` : `Nothing changed; still config version ${version}.`);
    for (const [kind, changes] of Object.entries(diff)) {
      for (const [verb, ids] of Object.entries(changes))
        if (ids.length > 0) print(`  ${kind} ${verb}: ${ids.join(", ")}`);
    }
    if (resetOverrides.length > 0) print(`  overrides reset: ${resetOverrides.join(", ")}`);
    print(...warnings.map((warning) => doubtful(`warning: ${formatProblem(warning)}`)));
  });
}
