import { statSync } from "node:fs";
import { checking, enabledWorkflows, fine, type Finding, secretsOf, warning } from "../../domain/checkup.ts";
import { isHttpUrl } from "../../domain/config/schema/values.ts";
import type { Config, Secret, SecretPlace, Workflow } from "../../domain/config/types.ts";
import type { Credentials } from "../../domain/ports/credentials.ts";
import { repositoryOf } from "../../domain/template-values.ts";
import { shellWords } from "../command-line.ts";

const SET_IT = "Provide it where the daemon starts. For a service that is its --env-file, which doctor takes too.";
const GRANT_IT = "Check the identity's key or token, and the secret's `permissions` and `repositories`.";

/** Obtains each secret as a run would, and gives it back. */
export async function checkSecrets(config: Config, credentials: Credentials): Promise<Finding[]> {
  const checks = new Map<string, () => Promise<Finding[]>>();
  const add = (name: string, secret: Secret, repositories: string[] = [], isUrl = false) => {
    const subject = `secret ${name}`;
    const scope = { identities: config.identities, repositories };
    const check = async () => {
      const issued = await credentials.issue(name, secret, scope);
      await credentials.revoke(issued, scope);
      if (isUrl && !isHttpUrl(issued.value.trim())) throw new Error("It holds no http:// or https:// URL.");
      return [fine(subject, issued.mintedBy ? "A token was minted and revoked." : "It is there.")];
    };
    checks.set(JSON.stringify([name, secret, scope.repositories]), () =>
      checking(subject, "identity" in secret ? GRANT_IT : SET_IT, check),
    );
  };
  const addVariable = (env: string, isUrl = false) => add(env, { env, delivery: "env" }, [], isUrl);

  const workflows = enabledWorkflows(config);
  for (const workflow of workflows) {
    for (const [name, secret] of secretsOf(workflow)) add(name, secret, repositoriesOf(workflow, config));
  }
  if (config.webhooks) addVariable(config.webhooks.secretEnv);
  for (const { urlEnv, headersEnv } of config.notifications.channels) {
    if (urlEnv) addVariable(urlEnv, true);
    for (const variable of Object.values(headersEnv)) addVariable(variable);
  }

  const findings: Finding[] = [];
  for (const check of checks.values()) findings.push(...(await check()));
  const keys = Object.values(config.identities).map((it) => (it.type === "github_app" ? it.privateKey : it.token));
  return [...findings, ...[...keys, ...workflows.flatMap(secretsOf).map(([, it]) => it)].flatMap(checkPrivacy)];
}

function repositoriesOf({ trigger }: Workflow, { sources }: Config): string[] {
  return (trigger.sources ?? []).flatMap((id) => repositoryOf(sources[id]!) ?? []);
}

function checkPrivacy(place: SecretPlace | Secret): Finding[] {
  if (!("file" in place)) return [];
  try {
    if ((statSync(place.file).mode & 0o004) === 0) return [];
  } catch {
    // Whatever needs the file reports that it cannot be read.
    return [];
  }
  return [
    warning("secret file", `Every user may read ${place.file}.`, `Run: ${shellWords(["chmod", "600", place.file])}`),
  ];
}
