import { MINUTE } from "../../duration.ts";
import { Secrets } from "./program.ts";
import { Command, Duration, durationThat, Flag, Id, Scalar, Texts, type } from "./values.ts";

const OptionsFrom = type({
  "+": "reject",
  "github?": "'branches' | 'tags'",
  "source?": Id,
  "limit?": "1 <= number.integer <= 500",
  "command?": Command,
  "args?": Texts,
  "secrets?": Secrets,
  "cache?": Duration,
  "timeout?": durationThat(" above zero and up to 60s", (ms) => ms > 0 && ms <= MINUTE),
});

export const Parameter = type({
  "+": "reject",
  type: "'string' | 'number' | 'boolean' | 'enum'",
  "required?": Flag,
  "default?": Scalar,
  "description?": "string",
  "values?": Scalar.array(),
  "allow_custom?": Flag,
  "options_from?": OptionsFrom,
});

export type WrittenParameter = typeof Parameter.infer;
export type WrittenOptionsFrom = typeof OptionsFrom.infer;
