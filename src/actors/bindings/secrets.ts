// The secrets that a job is given.
import type { Secret } from "../../domain/config/types.ts";
import type { IssuedSecret } from "../../domain/ports/credentials.ts";
import type { RunEntry } from "../books/run-book.ts";
import type { Core } from "../core.ts";
import { secretScopeOf } from "./subject.ts";

const REVOKE_PATIENCE_MS = 3_000;

/** The token behind `git` and `gh` in a job that has a checkout. */
export const GIT_TOKEN = "ADISPATCH_GITHUB_TOKEN";

/** Of a hook's script, or with `actionId: null` of the run's current step. */
export function secretsOf(run: RunEntry, actionId: number | null): Record<string, Secret> {
  if (actionId !== null) {
    const { config } = run.action(actionId);
    return config.type === "shell" ? config.secrets : {};
  }
  const { secrets, checkout, agent } = run.definition.workflow.execute;
  const { identity } = run.record;
  if (agent?.access === "read_only")
    return Object.fromEntries(Object.entries(secrets).filter(([, secret]) => !("identity" in secret)));
  if (!checkout || identity === null) return secrets;
  // A token that the workflow declares for `gh` says which rights the job is meant to have.
  const declared = secrets.GH_TOKEN ?? secrets.GITHUB_TOKEN ?? { identity, permissions: null, repositories: [] };
  return { ...secrets, [GIT_TOKEN]: { ...declared, delivery: "file" } };
}

export async function issueSecrets(
  core: Core,
  run: RunEntry,
  secrets: Record<string, Secret>,
): Promise<IssuedSecret[]> {
  const issued: IssuedSecret[] = [];
  try {
    for (const [name, secret] of Object.entries(secrets)) {
      issued.push(await core.credentials.issue(name, secret, secretScopeOf(run)));
    }
    return issued;
  } catch (error) {
    await revokeSecrets(core, run, issued);
    throw error;
  }
}

/** Best effort: a token that cannot be revoked runs out within the hour, which is no reason to hold up the run. */
export async function revokeSecrets(core: Core, run: RunEntry, secrets: IssuedSecret[]): Promise<void> {
  const { clock, credentials, logger } = core;
  const alive = secrets.filter(({ mintedBy, expiresAt }) => mintedBy && (expiresAt ?? Infinity) > clock.now());
  if (alive.length === 0) return;
  const revoked = alive.map((secret) =>
    credentials.revoke(secret, secretScopeOf(run)).catch((error: Error) => {
      logger.warn(`Could not revoke ${secret.name} of run ${run.record.id}: ${error.message}`, {
        runId: run.record.id,
      });
    }),
  );
  await new Promise<void>((resolve) => {
    const cancel = clock.at(clock.now() + REVOKE_PATIENCE_MS, resolve);
    void Promise.all(revoked).then(cancel).then(resolve);
  });
}
