import { type } from "arktype";
import { INSTANT_FORMAT, parseInstant } from "../api/instant.ts";
import type { ResultFile } from "../ports/executor.ts";
import { isObject, parseJson } from "./json-text.ts";
import type { Redactor } from "./redaction.ts";

export const MAX_RESULT_BYTES = 1024 * 1024;
const OUTCOME = /^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$/;
const MAX_PROBLEMS_SHOWN = 5;
/** A larger number is milliseconds by mistake, which would pause a workflow for millennia. */
const MAX_EPOCH_SECONDS = 1e11;

/** A JSON file as it was found. Both are `null` if there is none. */
export interface JsonDocument {
  content: unknown;
  error: string | null;
}

// Built on first use, to keep it out of the daemon's start-up time. `null` counts as absent: jq and Python write it.
let schema: ReturnType<typeof buildSchema> | undefined;
const buildSchema = () =>
  type({
    schema_version: "1",
    result: "'success' | 'failure'",
    "message?": "string <= 10000 | null",
    "details?": type("unknown").narrow((value, ctx) => value === null || isObject(value) || ctx.mustBe("an object")),
    "artifacts?": type({ type: "1 <= string <= 64", "name?": "string <= 500 | null", "url?": "string <= 4096 | null" })
      .array()
      .atMostLength(100)
      .or("null"),
    "outcome?": "unknown",
    "retry_at?": "unknown",
  });

export function parseResultText(bytes: Uint8Array): JsonDocument {
  const parsed = parseJson(new TextDecoder().decode(bytes));
  if ("problem" in parsed) return { content: null, error: `the result file ${parsed.problem()}` };
  if (isObject(parsed.value)) return { content: parsed.value, error: null };
  return {
    content: null,
    error: 'the result file must be a JSON object, such as {"schema_version": 1, "result": "success"}',
  };
}

export function interpretResult({ content, error }: JsonDocument, redactor: Redactor): ResultFile {
  if (error !== null) return { kind: "invalid", problem: error };
  if (content === null) return { kind: "absent" };
  const file = (schema ??= buildSchema())(content);
  if (file instanceof type.errors) {
    // What was found is left out: it may be long, or a secret.
    const problems = file.issues
      .slice(0, MAX_PROBLEMS_SHOWN)
      .map(
        (issue) => `${issue.propString} ${issue.code === "required" ? "is missing; it " : ""}must be ${issue.expected}`,
      );
    return { kind: "invalid", problem: `in the result file, ${problems.join("; ")}` };
  }
  const outcome = typeof file.outcome === "string" ? redactor.text(file.outcome) : (file.outcome ?? null);
  const usable = typeof outcome === "string" && OUTCOME.test(outcome);
  const retryAt = instantOf(file.retry_at);
  const ignored = (key: string, value: unknown, advice: string) =>
    `The result file's ${key} ${JSON.stringify(redactor.json(value)).slice(0, 100)} was ignored: use ${advice}.`;
  const warnings = [
    !usable &&
      outcome !== null &&
      ignored("outcome", outcome, "up to 64 letters, digits, _ and -, starting with a letter or digit"),
    retryAt === null &&
      file.retry_at != null &&
      ignored("retry_at", file.retry_at, `epoch seconds or ${INSTANT_FORMAT}`),
  ];
  return {
    kind: "valid",
    result: {
      result: file.result,
      message: redactor.json(file.message ?? null),
      outcome: usable ? outcome : null,
      details: isObject(file.details) ? redactor.json(file.details) : null,
      ...(retryAt !== null && { retryAt }),
      artifacts: (file.artifacts ?? []).map(({ type: kind, name, url }) => ({
        type: redactor.text(kind),
        ...(name != null && { name: redactor.text(name) }),
        ...(url != null && { url: redactor.text(url) }),
      })),
    },
    warning: warnings.filter(Boolean).join(" ") || null,
  };
}

function instantOf(value: unknown): number | null {
  if (typeof value === "string") return /^\d+$/.test(value) ? instantOf(Number(value)) : parseInstant(value);
  return typeof value === "number" && value > 0 && value < MAX_EPOCH_SECONDS ? Math.round(value * 1000) : null;
}
