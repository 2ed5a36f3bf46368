import { parseTemplate, placeholdersOf } from "../../template.ts";
import type { Place } from "../place.ts";
import { placeholderProblem, type Site } from "../placeholders.ts";
import type { WrittenProgram, WrittenSecret } from "../schema/program.ts";
import { ENV_NAME, NAME } from "../schema/values.ts";
import { holdsKnownSecret, looksLikeSecretName } from "../secret-text.ts";
import type { Program, Secret } from "../types.ts";
import type { WorkflowContext } from "./context.ts";
import { commandFrom, mapEntries, pathFrom, refuseEmpty, refuseKeys, requireExactlyOne } from "./values.ts";

export function checkTemplate(text: string, at: Place, site: Site, { scope }: WorkflowContext): string {
  const template = parseTemplate(text);
  if (text.includes("\0")) at.error("must not contain a NUL character.");
  else if ("problem" in template) at.error(template.problem);
  else {
    for (const part of template.parts) {
      const problem = typeof part !== "string" && placeholderProblem(part.name, site, scope);
      if (problem) at.error(problem);
    }
  }
  return text;
}

export function resolveProgram(written: WrittenProgram, at: Place, site: Site, context: WorkflowContext): Program {
  const env = mapEntries(written.env, at.key("env"), ENV_NAME, (value, here, name) => {
    const text = checkTemplate(here.asText(value), here, site, context);
    refuseReservedName(name, here);
    if (holdsKnownSecret(text) || (looksLikeSecretName(name) && text !== "" && placeholdersOf(text).length === 0)) {
      here.warn(
        `looks like a secret, and would be stored with every run. Use \`secrets: { ${name}: { env: ${name} } }\`.`,
      );
    }
    return text;
  });
  const secrets = mapEntries(written.secrets, at.key("secrets"), ENV_NAME, (secret, here, name) => {
    refuseReservedName(name, here);
    if (Object.hasOwn(env, name)) here.error("is also set in `env`. Keep one of them.");
    const fileVariable = `${name}_FILE`;
    if (secret.delivery === "file" && [env, written.secrets ?? {}].some((set) => Object.hasOwn(set, fileVariable))) {
      here.error(`delivery as a file sets ${fileVariable}, which is already taken. Rename one of them.`);
    }
    return resolveSecret(secret, here, context);
  });
  return {
    command: commandFrom(context.configDir, written.command),
    args: (written.args ?? []).map((arg, index) => checkTemplate(arg, at.key("args", index), site, context)),
    env,
    secrets,
  };
}

function refuseReservedName(name: string, at: Place): void {
  if (/^ADISPATCH_/i.test(name)) at.error("names that start with ADISPATCH_ are set by the daemon. Choose another.");
}

function resolveSecret(written: WrittenSecret, at: Place, context: WorkflowContext): Secret {
  requireExactlyOne(written, ["identity", "env", "file"], at);
  const delivery = written.delivery ?? "env";
  const identity = written.identity && context.identities.find(written.identity, at.key("identity"));
  if (!written.identity || (identity && identity.type !== "github_app")) {
    refuseKeys(written, ["permissions", "repositories"], at, "only applies to the token of a github_app identity.");
  }
  if (written.file) return { delivery, file: pathFrom(context.configDir, written.file) };
  if (!written.identity) return { delivery, env: written.env ?? "" };

  // GitHub reads an empty set of permissions as all of them.
  refuseEmpty(written.permissions, at.key("permissions"));
  return {
    delivery,
    identity: written.identity,
    permissions: written.permissions
      ? mapEntries(written.permissions, at.key("permissions"), NAME, (level) => level)
      : null,
    repositories: written.repositories ?? [],
  };
}
