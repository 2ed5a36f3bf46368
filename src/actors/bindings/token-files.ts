import { backoffMs } from "../../domain/backoff.ts";
import type { Secret } from "../../domain/config/types.ts";
import { MINUTE } from "../../domain/duration.ts";
import { messageOf } from "../../domain/errors.ts";
import { sleepUntil } from "../../domain/ports/clock.ts";
import type { Job } from "../../domain/ports/executor.ts";
import type { Core } from "../core.ts";
import { executorOf } from "./job-supervision.ts";
import { secretsOf } from "./secrets.ts";
import { secretScopeOf } from "./subject.ts";

/** Leaves five minutes for retries before the ten that a worker is promised. */
const RENEW_BEFORE_MS = 15 * MINUTE;
const FIRST_RETRY_MS = 5_000;
const MOST_DOUBLINGS = 5;

/** Swaps each of the job's token files before its token runs out, until aborted. */
export async function renewTokenFiles(
  core: Core,
  job: Job,
  actionId: number | null,
  signal: AbortSignal,
): Promise<void> {
  const { clock, credentials, logger } = core;
  const run = core.runs.get(job.runId);
  const files = Object.entries(secretsOf(run, actionId)).filter(([, secret]) => secret.delivery === "file");
  if (files.length === 0) return;
  const executor = executorOf(core, { job, actionId });
  const issued = await executor.secrets(job);

  async function keepFresh(name: string, secret: Secret): Promise<void> {
    let expiresAt = issued.findLast((each) => each.name === name)?.expiresAt ?? null;
    let notBefore = 0;
    for (let failures = 0; expiresAt !== null;) {
      await sleepUntil(clock, Math.max(expiresAt - RENEW_BEFORE_MS, notBefore), signal);
      try {
        const renewed = await credentials.issue(name, secret, secretScopeOf(run));
        if (signal.aborted) return await credentials.revoke(renewed, secretScopeOf(run));
        await executor.renewSecret(job, renewed);
        expiresAt = renewed.expiresAt;
        failures = 0;
      } catch (error) {
        failures++;
        logger.warn(`Could not renew ${name} of run ${job.runId}: ${messageOf(error)}`, { runId: job.runId });
      }
      notBefore =
        clock.now() + backoffMs(FIRST_RETRY_MS, failures === 0 ? MOST_DOUBLINGS : Math.min(failures, MOST_DOUBLINGS));
    }
  }

  await Promise.all(files.map(([name, secret]) => keepFresh(name, secret)));
}
