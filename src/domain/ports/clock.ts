export interface Clock {
  /** Epoch ms. */
  now(): number;
  /** Calls back once the wall clock has reached `instant`, never from within this call. Returns a cancel function. */
  at(instant: number, callback: () => void): () => void;
  /** Calls back on the next event-loop turn. */
  defer(callback: () => void): void;
}

/** Never settles once aborted, so that whatever waits on it simply stops. */
export function sleepUntil(clock: Clock, instant: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return;
    const cancel = clock.at(instant, () => {
      signal?.removeEventListener("abort", cancel);
      resolve();
    });
    signal?.addEventListener("abort", cancel, { once: true });
  });
}
