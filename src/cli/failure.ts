import { formatProblem } from "../domain/config/problems.ts";
import type { ConfigProblem } from "../domain/config/types.ts";
import { messageOf, Refusal } from "../domain/errors.ts";
import { EXIT } from "./context.ts";
import { printJson, tell } from "./output.ts";

const EXIT_BY_CODE = new Map([
  ["usage", EXIT.usage],
  ["unreachable", EXIT.unreachable],
  ["wait_timed_out", EXIT.timedOut],
]);

/** The message, then each detail that it does not already give. */
export function failureLines(error: unknown): string[] {
  const message = messageOf(error);
  const errors = error instanceof Refusal ? error.details?.errors : null;
  const details = (Array.isArray(errors) ? errors : []) as (ConfigProblem | { parameter: string; message: string })[];
  const lines = details
    .filter((detail) => !message.includes(detail.message))
    .map((detail) => ("file" in detail ? formatProblem(detail) : `${detail.parameter}: ${detail.message}`));
  return [...message.split("\n"), ...lines];
}

/** Gives the exit code. */
export function reportFailure(error: unknown, json: boolean): number {
  const { code, details } = error instanceof Refusal ? error : { code: "failed", details: undefined };
  if (json) printJson({ error: { code, message: messageOf(error), details } });
  const [first, ...rest] = failureLines(error);
  tell(`error: ${first}`, ...rest);
  return EXIT_BY_CODE.get(code) ?? EXIT.failed;
}
