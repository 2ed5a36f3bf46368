import { Actions } from "./actions.ts";
import { RootFilter } from "./filter.ts";
import { Parameter } from "./parameters.ts";
import { programKeys } from "./program.ts";
import {
  Command,
  Count,
  Duration,
  Flag,
  Id,
  PositiveDuration,
  Size,
  Text,
  Texts,
  textThat,
  Title,
  type,
} from "./values.ts";

const Trigger = type.or(
  { "+": "reject", type: "'source'", "source?": Id, "sources?": Id.array() },
  { "+": "reject", type: "'schedule'", cron: Text, "timezone?": Text, "catch_up?": "'none' | 'latest'" },
  { "+": "reject", type: "'manual'" },
);

const checkKeys = { command: Command, "name?": Title, "timeout?": PositiveDuration } as const;
const conditionKeys = { type: "'shell'", ...checkKeys, "args?": Texts } as const;
const WorkflowCondition = type({ "+": "reject", ...conditionKeys, "cache?": Duration });

const KeepPattern = textThat(
  'a pattern inside the workspace, such as out/**/*.log: no leading "/", no "..", and "**" only as a whole folder',
  (pattern) =>
    pattern.split("/").every((segment, index, { length }) => {
      if (segment.includes("**")) return segment === "**" && index < length - 1;
      return segment !== "" && segment !== "..";
    }),
);

const Execute = type({
  "+": "reject",
  type: "'shell'",
  ...programKeys,
  "working_directory?": Text,
  "create_directory?": Flag,
  "timeout?": { "+": "reject", "max_duration?": PositiveDuration, "idle_timeout?": PositiveDuration },
  "cancel_grace?": Duration,
  "keep?": KeepPattern.array(),
  "keep_max_size?": Size,
});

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
export type WrittenExecute = typeof Execute.infer;
export type WrittenCheck = Omit<typeof WorkflowCondition.infer, "type">;
