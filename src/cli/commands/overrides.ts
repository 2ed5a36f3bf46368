import type * as Api from "../../domain/api/replies.ts";
import { Refusal } from "../../domain/errors.ts";
import { connect, path } from "../client.ts";
import type { Context, Exit } from "../context.ts";
import { print, report } from "../output.ts";
import { printTable } from "../table.ts";

interface Options extends Context {
  enable?: boolean;
  disable?: boolean;
  priority?: number;
  maxConcurrent?: number;
  reset?: boolean;
}

export async function override(options: Options, workflowId?: string): Exit {
  const { enable, disable, reset } = options;
  const unnamed = reset ? null : undefined;
  const enabled = enable || disable ? !disable : unnamed;
  const { priority = unnamed, maxConcurrent = unnamed } = options;
  const client = await connect(options);

  if (workflowId !== undefined) {
    const route = path`/workflows/${workflowId}`;
    const changes = { enabled, priority, maxConcurrent };
    // Only looking needs no operator, and leaves nothing in the audit trail.
    const reply = Object.values(changes).every((value) => value === undefined)
      ? await client.get<Api.Workflow>(route)
      : await client.patch<Api.Workflow>(`${route}/runtime`, changes);
    return report(options, reply, (it) => {
      const mark = (key: keyof Api.WorkflowOverrides) => (key in it.overrides ? " (override)" : "");
      const state = `${it.enabled ? "enabled" : "disabled"}${mark("enabled")}`;
      print(
        `${it.id}: ${state}, priority ${it.priority}${mark("priority")}, limit ${it.maxConcurrent}${mark("maxConcurrent")}`,
      );
    });
  }
  if (enabled != null || priority != null) throw new Refusal("usage", "Name the workflow that this is for.");
  if (maxConcurrent !== undefined) {
    return report(options, await client.patch<Api.Status>("/scheduler/runtime", { maxConcurrent }), ({ limits }) =>
      print(
        `The limit for all workflows together is ${limits.maxConcurrent} (configured: ${limits.configuredMaxConcurrent}).`,
      ),
    );
  }
  report(options, (await client.get<Api.WorkflowList>("/workflows")).overrides, ({ global, workflows }) => {
    const rows = [["(all)", global] as const, ...Object.entries(workflows)].flatMap(([id, values]) =>
      Object.entries(values).map(([setting, value]) => [id, setting, String(value)]),
    );
    if (rows.length === 0) print("No overrides.");
    else printTable(["workflow", "setting", "value"], rows);
  });
}
