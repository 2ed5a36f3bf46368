import type * as Api from "../../domain/api/replies.ts";
import type { OptionsFrom, Workflow } from "../../domain/config/types.ts";
import { checkContext } from "../../domain/context-files.ts";
import { messageOf, Refusal } from "../../domain/errors.ts";
import { MOST_OPTION_BYTES, type Option, parseOptions } from "../../domain/option-lists.ts";
import { iso } from "../../domain/records.ts";
import { repositoryOf, templateValues } from "../../domain/template-values.ts";
import { renderTemplate } from "../../domain/template.ts";
import { REDACTED } from "../../domain/worker/redaction.ts";
import { type Core, sourcesOf } from "../core.ts";

// By the settings' own object, so that a reload starts afresh.
const cache = new WeakMap<OptionsFrom, { options: Option[]; at: number }>();

export async function parameterOptions(core: Core, workflow: Workflow, name: string): Promise<Api.ParameterOptions> {
  const parameter = Object.hasOwn(workflow.parameters, name) ? workflow.parameters[name] : undefined;
  if (parameter?.type !== "enum") {
    throw new Refusal("not_found", `Workflow ${workflow.id} has no enum parameter ${JSON.stringify(name)}.`);
  }
  const { optionsFrom: from, allowCustom } = parameter;
  const listed = { options: (parameter.values ?? []).map((value) => ({ value, label: value })), fetchedAt: null };
  if (!from) return { ...listed, cached: false, allowCustom };
  const known = cache.get(from);
  if (known && core.clock.now() < known.at + from.cacheMs) {
    return { options: known.options, fetchedAt: iso(known.at), cached: true, allowCustom };
  }
  try {
    const options = await ("github" in from ? fromSource(core, from) : fromScript(core, workflow, name, from));
    cache.set(from, { options, at: core.clock.now() });
    return { options, fetchedAt: iso(core.clock.now()), cached: false, allowCustom };
  } catch (error) {
    return { ...listed, cached: false, allowCustom, error: messageOf(error) };
  }
}

/** The current lists that a manual start has to check its values against. */
export async function optionsToCheck(
  core: Core,
  workflow: Workflow,
  given: Record<string, unknown>,
): Promise<Record<string, string[]>> {
  const lists: [string, string[]][] = [];
  for (const [name, parameter] of Object.entries(workflow.parameters)) {
    if (!parameter.optionsFrom || parameter.allowCustom || !(given[name] || parameter.default)) continue;
    const { options, error } = await parameterOptions(core, workflow, name);
    if (error) {
      const message = `cannot be checked, because its options could not be fetched: ${error}`;
      throw new Refusal("invalid_parameters", `Parameter "${name}" ${message}`, {
        errors: [{ parameter: name, message }],
      });
    }
    lists.push([name, options.map(({ value }) => value)]);
  }
  return Object.fromEntries(lists);
}

async function fromSource(core: Core, from: Extract<OptionsFrom, { github: string }>): Promise<Option[]> {
  const config = core.config.sources[from.source];
  const source = config && core.openSource(config, core.config.identities);
  if (!source?.listRefs) throw new Error(`source ${from.source} has no ${from.github}`);
  const timeout = new AbortController();
  const cancel = core.clock.at(core.clock.now() + from.timeoutMs, () => timeout.abort(new Error("it took too long")));
  try {
    const names = await source.listRefs(from.github, from.limit, { signal: timeout.signal, urgent: true });
    return names.map((value) => ({ value, label: value }));
  } finally {
    cancel();
  }
}

async function fromScript(
  core: Core,
  workflow: Workflow,
  name: string,
  from: Extract<OptionsFrom, { command: string }>,
): Promise<Option[]> {
  const { config, credentials } = core;
  const repositories = sourcesOf(core, workflow).flatMap((source) => repositoryOf(source) ?? []);
  const scope = { identities: config.identities, repositories };
  const values = templateValues({ workflow, baseDir: config.workspace.baseDir, now: core.clock.now() });
  const secrets = await Promise.all(
    Object.entries(from.secrets).map(([key, secret]) => credentials.issue(key, secret, scope)),
  );
  const result = await core.runScript({
    command: from.command,
    args: from.args.map((arg) => renderTemplate(arg, values)),
    context: { ...checkContext("parameter_options", workflow, undefined), parameter: name },
    timeoutMs: from.timeoutMs,
    cwd: config.configDir,
    maxOutputBytes: MOST_OPTION_BYTES,
    env: {
      ...Object.fromEntries(secrets.map((secret) => [secret.name, secret.value])),
      ADISPATCH_WORKFLOW_ID: workflow.id,
      ADISPATCH_PARAMETER: name,
      ADISPATCH_CONFIG_DIR: config.configDir,
      ADISPATCH_DATA_DIR: core.dataDir,
    },
  });
  await Promise.allSettled(
    secrets.filter((secret) => secret.mintedBy).map((secret) => credentials.revoke(secret, scope)),
  );

  const redacted = (text: string) => secrets.reduce((safe, { value }) => safe.replaceAll(value, REDACTED), text);
  if (result.exitCode !== 0) {
    const complaint = redacted(result.stderr).trim().slice(-200);
    throw new Error(result.error ?? `exit code ${result.exitCode}${complaint && `: ${complaint}`}`);
  }
  if (result.truncated) throw new Error("it printed more than 256 KiB");
  return parseOptions(redacted(result.stdout));
}
