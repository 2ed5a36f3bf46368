import type { Scalar } from "../../item.ts";
import { didYouMean } from "../../suggest.ts";
import type { Place } from "../place.ts";
import type { WrittenOptionsFrom, WrittenParameter } from "../schema/parameters.ts";
import type { OptionsFrom, Parameter } from "../types.ts";
import type { WorkflowContext } from "./context.ts";
import { resolveProgram } from "./program.ts";
import { milliseconds, refuseEmpty, refuseKeys, refuseRepeats, requireExactlyOne } from "./values.ts";

export function resolveParameter(
  written: WrittenParameter,
  at: Place,
  startsByItself: boolean,
  context: WorkflowContext,
): Parameter {
  if (written.type === "enum") requireExactlyOne(written, ["values", "options_from"], at);
  else refuseKeys(written, ["values", "options_from", "allow_custom"], at, "only applies to `type: enum`.");

  const values = written.values?.map((value, index) => at.key("values", index).asText(value)) ?? null;
  refuseEmpty(written.values, at.key("values"));
  refuseRepeats(values ?? [], (index) => at.key("values", index));

  if (startsByItself && written.default === undefined && (written.required || written.options_from)) {
    at.key("default").error("is missing. This workflow also starts by itself, and then nobody can give a value.");
  }
  return {
    type: written.type,
    required: written.required ?? false,
    default: resolveDefault(written, at.key("values").damaged ? null : values, at.key("default")),
    description: written.description ?? null,
    values,
    allowCustom: written.allow_custom ?? false,
    optionsFrom: written.options_from
      ? resolveOptionsFrom(written.options_from, at.key("options_from"), context)
      : null,
  };
}

function resolveDefault(written: WrittenParameter, values: string[] | null, at: Place): Scalar | null {
  if (written.default === undefined) return null;
  const text = at.asText(written.default);
  if (written.type !== "enum") {
    const fix = written.type === "string" ? ` Put it in quotes: "${text}".` : "";
    if (typeof written.default !== written.type) at.error(`must be a ${written.type}, like the parameter.${fix}`);
    return written.default;
  }
  if (values && !written.allow_custom && !values.includes(text)) {
    at.error(`"${text}" is not among \`values\`.${didYouMean(text, values)}`);
  }
  return text;
}

function resolveOptionsFrom(written: WrittenOptionsFrom, at: Place, context: WorkflowContext): OptionsFrom {
  requireExactlyOne(written, ["github", "command"], at);
  const timeoutMs = milliseconds(written.timeout ?? "10s");
  if (written.command === undefined) {
    refuseKeys(written, ["args", "secrets"], at, "only applies together with `command`.");
    return {
      github: written.github ?? "branches",
      source: written.github ? githubSourceFor(written, at.key("source"), context) : "",
      limit: written.limit ?? 100,
      timeoutMs,
      cacheMs: milliseconds(written.cache ?? "1m"),
    };
  }
  refuseKeys(written, ["source", "limit"], at, "only applies together with `github`.");
  const { command, args, secrets } = resolveProgram(
    { ...written, command: written.command },
    at,
    "workflowCheck",
    context,
  );
  if (command.includes("/") && !context.fileExists(command)) at.key("command").error(`${command} does not exist.`);
  return { command, args, secrets, timeoutMs, cacheMs: milliseconds(written.cache ?? "0s") };
}

function githubSourceFor(written: WrittenOptionsFrom, at: Place, context: WorkflowContext): string {
  if (written.source) {
    const source = context.sources.find(written.source, at);
    if (source && source.type !== "github") at.error(`"${source.id}" is not a github source.`);
    return written.source;
  }
  for (const sources of [context.scope.sources ?? [], context.sources.values()]) {
    const [only, ...others] = sources.filter(({ type }) => type === "github");
    if (only && others.length === 0) return only.id;
  }
  at.error(`is missing. Name the github source whose ${written.github} are offered.`);
  return "";
}
