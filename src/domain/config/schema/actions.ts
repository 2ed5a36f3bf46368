import { programKeys } from "./program.ts";
import { ActionRetry } from "./settings.ts";
import { Flag, PositiveDuration, Text, type } from "./values.ts";

const common = { "id?": Text, "continue_on_error?": Flag, "retry?": ActionRetry } as const;
const Labels = Text.array();

const Update = type({
  "+": "reject",
  type: "'source.update'",
  ...common,
  "labels?": { "+": "reject", "add?": Labels, "remove?": Labels },
  // Their types depend on what the workflow's sources declare.
  "project?": { "[string]": "unknown" },
  "fields?": { "[string]": "unknown" },
});
const Comment = type({ "+": "reject", type: "'source.comment'", ...common, message: Text, "identity?": "string" });
const Shell = type({ "+": "reject", type: "'shell'", ...common, ...programKeys, "timeout?": PositiveDuration });

export const Actions = type.or(Update, Comment, Shell).array();

export type WrittenAction = (typeof Actions.infer)[number];
export type WrittenUpdate = typeof Update.infer;
