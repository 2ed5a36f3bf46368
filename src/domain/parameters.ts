import type { Parameter } from "./config/types.ts";
import { Refusal } from "./errors.ts";
import type { Scalar } from "./item.ts";
import { didYouMean } from "./suggest.ts";

type Outcome = { value: Scalar } | { problem: string };

const MAX_CUSTOM_LENGTH = 200;
const MAX_LISTED_CHOICES = 20;
const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/**
 * The values that a run gets, with defaults filled in. An optional parameter without a value is left out.
 * `options` holds the current lists of the `options_from` parameters.
 */
export function resolveParameters(
  declared: Record<string, Parameter>,
  given: Record<string, unknown>,
  options: Record<string, string[]> = {},
): Record<string, Scalar> {
  const names = Object.keys(declared);
  const errors = Object.keys(given)
    .filter((name) => !Object.hasOwn(declared, name))
    .map((name) => ({
      parameter: name,
      message: `is not declared.${didYouMean(name, names) || ` This workflow takes: ${names.join(", ") || "none"}.`}`,
    }));

  const values: [string, Scalar][] = [];
  for (const [name, parameter] of Object.entries(declared)) {
    const outcome = resolve(parameter, own(given, name), own(options, name));
    if (!outcome) continue;
    if ("problem" in outcome) errors.push({ parameter: name, message: outcome.problem });
    else values.push([name, outcome.value]);
  }

  if (errors.length === 0) return Object.fromEntries(values);
  const message = errors.map((error) => `Parameter ${JSON.stringify(error.parameter)} ${error.message}`).join(" ");
  throw new Refusal("invalid_parameters", message, { errors });
}

function resolve(parameter: Parameter, given: unknown, options: string[] | undefined): Outcome | null {
  if (given != null && given !== "") return convert(parameter, given, options);
  if (parameter.default === null) return parameter.required ? { problem: "is required." } : null;
  // Automatic runs fetch no lists, and take the default as it is.
  return options ? convert(parameter, parameter.default, options) : { value: parameter.default };
}

function convert(parameter: Parameter, given: unknown, options: string[] | undefined): Outcome {
  const text = ["string", "number", "boolean"].includes(typeof given) ? String(given) : null;
  switch (parameter.type) {
    case "string":
      if (typeof given !== "string") return { problem: "must be a string." };
      return given.includes("\0")
        ? { problem: "holds a NUL character, which no argument or environment variable can carry." }
        : { value: given };
    case "number":
      return text !== null && DECIMAL.test(text.trim()) && Number.isFinite(Number(text))
        ? { value: Number(text) }
        : { problem: "must be a number, such as 3 or 0.5." };
    case "boolean":
      return text === "true" || text === "false" ? { value: text === "true" } : { problem: "must be true or false." };
    case "enum":
      return text === null ? { problem: "must be a string." } : choose(text, parameter, parameter.values ?? options);
  }
}

function choose(value: string, parameter: Parameter, choices: string[] | undefined): Outcome {
  if (choices?.includes(value)) return { value };
  if (parameter.allowCustom) {
    return value.length > MAX_CUSTOM_LENGTH || /\p{Cc}/u.test(value)
      ? { problem: `must be at most ${MAX_CUSTOM_LENGTH} characters, without control characters.` }
      : { value };
  }
  if (!choices) return { problem: "cannot be checked, because its list of options could not be fetched." };
  if (choices.length === 0) return { problem: "has no options at the moment." };
  const listed = choices.slice(0, MAX_LISTED_CHOICES).join(", ") + (choices.length > MAX_LISTED_CHOICES ? ", …" : "");
  return { problem: `must be one of: ${listed}.${didYouMean(value, choices)}` };
}

function own<Value>(record: Record<string, Value>, key: string): Value | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}
