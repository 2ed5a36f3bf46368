import { SourceError } from "../../domain/errors.ts";

/** Runs one action at a time for each key, in the order asked. An abort ends the wait for a turn. */
export function createTurns() {
  const queues = new Map<string, Promise<unknown>>();
  return <T>(key: string, signal: AbortSignal, action: () => Promise<T>) =>
    new Promise<T>((resolve, reject) => {
      const giveUp = () => reject(new SourceError("outage", "The git work was called off."));
      signal.addEventListener("abort", giveUp);
      const turn = (queues.get(key) ?? Promise.resolve())
        .then(() => {
          signal.removeEventListener("abort", giveUp);
          return signal.aborted ? giveUp() : action().then(resolve);
        })
        .catch(reject)
        .finally(() => queues.get(key) === turn && queues.delete(key));
      queues.set(key, turn);
    });
}
