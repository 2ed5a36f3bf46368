import { programKeys } from "./program.ts";
import { ActionRetry } from "./settings.ts";
import { Flag, Id, PositiveDuration, Text, textThat, type } from "./values.ts";

const common = { "id?": Text, "continue_on_error?": Flag, "retry?": ActionRetry } as const;
const remark = { message: Text, "identity?": "string" } as const;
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
const Comment = type({ "+": "reject", type: "'source.comment'", ...common, ...remark, "key?": Id });
const Verdict = textThat('"comment", "approve" or "request_changes"', (text) =>
  /^(?:comment|approve|request_changes)$/i.test(text),
);
const Review = type({
  "+": "reject",
  type: "'source.review'",
  ...common,
  ...remark,
  "verdict?": Verdict,
  "event?": Verdict,
});
const PullRequest = type({
  "+": "reject",
  type: "'source.pull_request'",
  ...common,
  "title?": Text,
  "body?": "string",
  "draft?": Flag,
  "labels?": Labels,
  "identity?": "string",
});
const Shell = type({ "+": "reject", type: "'shell'", ...common, ...programKeys, "timeout?": PositiveDuration });

export const Actions = type.or(Update, Comment, Review, PullRequest, Shell).array();

export type WrittenAction = (typeof Actions.infer)[number];
export type WrittenUpdate = typeof Update.infer;
