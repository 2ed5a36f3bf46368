import { containerKeys, containerResources } from "./container.ts";
import { Image, kubernetesKeys, kubernetesResources } from "./kubernetes.ts";
import { programKeys } from "./program.ts";
import {
  Command,
  Count,
  Duration,
  FilePath,
  Flag,
  PositiveDuration,
  Size,
  Text,
  Texts,
  textThat,
  type,
} from "./values.ts";

const KeepPattern = textThat(
  'a pattern inside the workspace, such as out/**/*.log: no leading "/", no "..", and "**" only as a whole folder',
  (pattern) =>
    pattern.split("/").every((segment, index, { length }) => {
      if (segment.includes("**")) return segment === "**" && index < length - 1;
      return segment !== "" && segment !== "..";
    }),
);

const Rate = type("number >= 0")
  .narrow(Number.isFinite)
  .describe("a number of dollars per million tokens, such as 1.25");

const Agent = type({
  "+": "reject",
  name: "'claude' | 'codex'",
  "prompt?": Text,
  "prompt_file?": FilePath,
  "model?": Text,
  "access?": "'edit' | 'read_only'",
  "args?": Texts,
  "price?": type("0")
    .describe("0 for a subscription")
    .or({ "+": "reject", input: Rate, output: Rate, "cached_input?": Rate }),
});

const Checkout = type({ "+": "reject", "ref?": Text, "branch?": Text }).or("boolean | null");

const stepKeys = { "run?": Text, "command?": Text, "args?": Texts } as const;
const ShortStep = type("string").describe("a command line").or(Texts);
const Verify = ShortStep.or({ "+": "reject", ...stepKeys, "attempts?": Count });

const { command: _, ...argumentKeys } = programKeys;

export const Execute = type({
  "+": "reject",
  "type?": "'shell' | 'container' | 'kubernetes'",
  "command?": Command.or(Texts),
  ...argumentKeys,
  "agent?": Agent,
  "checkout?": Checkout,
  "setup?": ShortStep.or({ "+": "reject", ...stepKeys }),
  "verify?": Verify,
  "working_directory?": Text,
  "create_directory?": Flag,
  "timeout?": { "+": "reject", "max_duration?": PositiveDuration, "idle_timeout?": PositiveDuration },
  "cancel_grace?": Duration,
  "keep?": KeepPattern.array(),
  "keep_max_size?": Size,
  "image?": Image,
  "resources?": { "+": "reject", ...containerResources, ...kubernetesResources },
  ...containerKeys,
  ...kubernetesKeys,
});

export type WrittenExecute = typeof Execute.infer;
export type WrittenAgent = typeof Agent.infer;
export type WrittenStep = typeof Verify.infer;
