import { Refusal } from "../../domain/errors.ts";
import type { Core } from "../core.ts";

/** A reply that reports a change waits until the change is durable. */
export async function committed(core: Core): Promise<void> {
  const problem = await core.journal.attempted();
  if (problem !== null) throw storageRefusal(problem);
}

/** Starts and block clears need a daemon that is up and staying up. A pause does not stop them. */
export function requireAccepting({ system: { gate, storageError } }: Core): void {
  if (gate === "recovering") throw new Refusal("run_controller_not_ready", "The daemon is still recovering.");
  if (gate !== "running" && gate !== "paused") {
    throw new Refusal("run_controller_not_accepting", "The daemon is shutting down and starts nothing new.");
  }
  if (storageError !== null) throw storageRefusal(storageError);
}

function storageRefusal(problem: string): Refusal {
  return new Refusal("storage_unavailable", `The database cannot be written: ${problem}`);
}
