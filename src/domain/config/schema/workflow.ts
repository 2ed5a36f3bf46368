import { Actions } from "./actions.ts";
import { Execute } from "./execute.ts";
import { RootFilter } from "./filter.ts";
import { Parameter } from "./parameters.ts";
import { Hours } from "./settings.ts";
import { Command, Count, Dollars, Duration, Flag, Id, PositiveDuration, Text, Texts, Title, type } from "./values.ts";

const sourceKeys = { "source?": Id, "sources?": Id.array() } as const;

const Trigger = type.or(
  { "+": "reject", type: "'source'", ...sourceKeys },
  { "+": "reject", type: "'schedule'", cron: Text, "timezone?": Text, "catch_up?": "'none' | 'latest'", ...sourceKeys },
  { "+": "reject", type: "'manual'", ...sourceKeys },
);

const checkKeys = { command: Command, "name?": Title, "timeout?": PositiveDuration } as const;
const conditionKeys = { type: "'shell'", ...checkKeys, "args?": Texts } as const;
const WorkflowCondition = type({ "+": "reject", ...conditionKeys, "cache?": Duration });

const FollowUp = type({
  "+": "reject",
  "on?": "('comment' | 'review' | 'check_failure')[]",
  "max?": Count,
}).or("boolean | null");

export const WorkflowFile = type({
  "+": "reject",
  id: Id,
  "name?": Text,
  "enabled?": Flag,
  "priority?": "number",
  "max_concurrent?": Count,
  "max_concurrent_per_source?": Count,
  "identity?": Id,
  trigger: Trigger,
  "filter?": RootFilter,
  "cancel_when?": RootFilter,
  "repeat?": "'once' | 'always' | 'on_new_commit'",
  "trust?": type("'anyone'")
    .describe('"anyone", or a mapping with `authors`')
    .or({ "+": "reject", authors: Text.array() }),
  "item_priority?": {
    "+": "reject",
    "rules?": type({ "+": "reject", when: RootFilter, value: "number" }).array(),
    "default?": "number",
  },
  "retry?": { "+": "reject", "max_technical_failures?": Count, "max_runs_per_item?": Count },
  "budget?": { "+": "reject", "per_run_usd?": Dollars, "per_day_usd?": Dollars },
  "active_hours?": Hours,
  "follow_up?": FollowUp,
  "shell_filter?": { "+": "reject", ...checkKeys },
  "conditions?": {
    "+": "reject",
    "workflow?": WorkflowCondition.array(),
    "item?": type({ "+": "reject", ...conditionKeys }).array(),
  },
  "parameters?": { "[string]": Parameter },
  execute: Execute,
  "on_start?": Actions,
  "on_success?": Actions,
  "on_failure?": Actions,
  "on_result?": { "[string]": Actions },
  "on_crash?": Actions,
  "on_start_error?": Actions,
  "on_timeout?": Actions,
  "on_cancel?": Actions,
  "on_error?": Actions,
  "on_retry_block?": Actions,
  "on_retry_unblock?": Actions,
});

export type WrittenWorkflow = Partial<typeof WorkflowFile.infer>;
export type WrittenTrigger = typeof Trigger.infer;
export type WrittenCheck = Omit<typeof WorkflowCondition.infer, "type">;
