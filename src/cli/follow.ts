import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE } from "../domain/duration.ts";
import { notedDaemon } from "./address.ts";
import { Client, Unreachable } from "./client.ts";
import type { Context } from "./context.ts";
import { tell } from "./output.ts";

const POLL_MS = 200;
/** Runs outlive a restart of the daemon, so following one does too. */
const RESTART_PATIENCE_MS = MINUTE;

/** Repeats `step` until it says that nothing more will come. */
export async function follow(
  context: Context,
  client: Client,
  step: (client: Client) => Promise<boolean>,
): Promise<void> {
  let lostAt: number | null = null;
  for (;;) {
    try {
      if (!(await step(client))) return;
      lostAt = null;
    } catch (error) {
      if (!(error instanceof Unreachable) || Date.now() - (lostAt ?? Infinity) > RESTART_PATIENCE_MS) throw error;
      if (lostAt === null) tell("The daemon does not answer. Waiting up to a minute for it to come back.");
      lostAt ??= Date.now();
      // Only to an address that the next daemon has noted: the default one may be another project's.
      client = new Client(context.url ?? notedDaemon(context.dataDir)?.url ?? client.url, context);
    }
    await sleep(POLL_MS);
  }
}
