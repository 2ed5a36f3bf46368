import { SourceError } from "../../domain/errors.ts";

export type InTurn = <T>(key: string, action: () => Promise<T>, signal?: AbortSignal) => Promise<T>;

/** Runs one action at a time for each key, in the order asked. An abort ends the wait for a turn. */
export function createTurns(): InTurn {
  const queues = new Map<string, Promise<unknown>>();
  return (key, action, signal) =>
    new Promise((resolve, reject) => {
      const giveUp = () => reject(new SourceError("outage", "The work was called off before it began."));
      if (signal?.aborted) return giveUp();
      signal?.addEventListener("abort", giveUp);
      const turn: Promise<unknown> = (queues.get(key) ?? Promise.resolve())
        .then(() => {
          signal?.removeEventListener("abort", giveUp);
          return signal?.aborted ? undefined : action().then(resolve);
        })
        .catch(reject)
        .finally(() => queues.get(key) === turn && queues.delete(key));
      queues.set(key, turn);
    });
}
