import type { Logger } from "../domain/ports/logger.ts";
import { EXIT } from "./context.ts";
import type { StartedDaemon } from "./local.ts";
import { roughDuration } from "./words.ts";

/** npm passes a Ctrl-C on to a child that has already had it from the terminal. */
const SAME_KEYPRESS_MS = 1000;

export interface Timeouts {
  drainTimeoutMs: number;
  cancelTimeoutMs: number;
}

/** A signal that comes while the daemon is still starting takes effect once it has started. */
export function obeySignals(starting: Promise<StartedDaemon>, timeouts: Timeouts, logger: Logger): void {
  const order = (act: (daemon: StartedDaemon) => void) => void starting.then(act, () => {});

  const drain = () => {
    const limit = roughDuration(timeouts.drainTimeoutMs);
    logger.info(`Stopping once the active runs have ended, in ${limit} at most. Press Ctrl-C again to cancel them.`);
    order((daemon) => daemon.drain(timeouts));
  };
  const cancel = () => {
    logger.info("Cancelling the active runs. Press Ctrl-C again to exit at once.");
    order((daemon) => daemon.cancelAll(timeouts.cancelTimeoutMs));
  };
  const exit = () => {
    logger.warn("Exiting at once. The next start picks up what is left.");
    process.exit(EXIT.failed);
  };
  const steps = [drain, cancel, exit];
  let pressedAt = -Infinity;
  process.on("SIGINT", () => {
    if (performance.now() - pressedAt < SAME_KEYPRESS_MS) return;
    pressedAt = performance.now();
    steps.shift()?.();
  });

  let handingOver = false;
  const handOver = (signal: string) => {
    if (handingOver) return;
    handingOver = true;
    logger.info(`Stopping on ${signal}. Workers keep running, and the next start adopts them.`, { signal });
    order((daemon) => daemon.handOver());
  };
  process.on("SIGTERM", handOver).on("SIGHUP", handOver);
}
