import { SourceError } from "../../domain/errors.ts";
import type { Credentials } from "../../domain/ports/credentials.ts";
import type { App } from "./app.ts";
import type { Clients } from "./clients.ts";
import { isFailure } from "./failures.ts";
import type { Secrets } from "./secrets.ts";

const REACH_ADVICE = 'Install the App there with those permissions, or change the secret\'s "repositories".';

export function createCredentials(clients: Clients, secrets: Secrets): Credentials {
  return {
    async issue(name, secret, scope) {
      const passedOn = { name, delivery: secret.delivery, expiresAt: null, mintedBy: null };
      if (!("identity" in secret)) return { ...passedOn, value: await secrets.read(secret, `the secret ${name}`) };
      const { app, tokens } = clients.get(secret.identity, scope.identities);
      if (!app) return { ...passedOn, value: await tokens.current() };

      const repositories = await reachOf(app, scope.repositories, secret.repositories);
      try {
        const { token, expiresAt } = await app.mint({
          ...(repositories && { repositories }),
          ...(secret.permissions && { permissions: secret.permissions }),
        });
        return { ...passedOn, value: token, expiresAt, mintedBy: secret.identity };
      } catch (error) {
        if (!isFailure(error, "invalid") || error.facts.status !== 422) throw error;
        const wanted = `The secret ${name} asks for ${repositories?.join(", ") ?? "all repositories"}.`;
        throw new SourceError("forbidden", `${error.message} ${wanted} ${REACH_ADVICE}`, error.facts);
      }
    },

    async revoke(secret, scope) {
      if (secret.mintedBy !== null) await clients.get(secret.mintedBy, scope.identities).app?.revoke(secret.value);
    },

    known: () => [...secrets.known],
  };
}

/** The bare names that a token is limited to; `null` for all that the installation has. */
async function reachOf(app: App, ofWorkflow: string[], added: string[] | "all"): Promise<string[] | null> {
  if (added === "all" || ofWorkflow.length + added.length === 0) return null;
  const ownerOf = (repository: string) => repository.split("/")[0]!.toLowerCase();
  // An installation belongs to one owner, and a bare name would be read as that owner's repository.
  const account = new Set(ofWorkflow.map(ownerOf)).size > 1 ? (await app.account()).toLowerCase() : null;
  const own = ofWorkflow.filter((repository) => account === null || ownerOf(repository) === account);
  const names = new Set([...own.map((repository) => repository.split("/")[1]!), ...added]);
  // GitHub takes an empty list for "everything".
  if (names.size > 0) return [...names];
  throw new SourceError("forbidden", `The App is on ${account}, not on ${ofWorkflow.join(", ")}. ${REACH_ADVICE}`);
}
