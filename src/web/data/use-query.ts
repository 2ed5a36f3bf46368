import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type ApiError, request } from "./api.ts";
import { EVERYTHING, listen } from "./live.ts";
import type { Topic } from "./topics.ts";

export interface Query<Data> {
  data?: Data;
  error?: ApiError;
}

const SHORTEST_REST_MS = 250;
/** A busy daemon spends at most about a tenth of its time on one query. */
const REST_PER_WORK = 9;

/** Runs `work` now or soon, one at a time, and once more if it was asked for meanwhile. */
export function paced(work: () => Promise<void>): { ask(): void; stop(): void } {
  let [busy, asked, stopped] = [false, false, false];
  async function ask() {
    asked = true;
    if (busy) return;
    busy = true;
    while (asked && !stopped) {
      asked = false;
      const began = performance.now();
      await work();
      const rest = Math.min(Math.max(SHORTEST_REST_MS, (performance.now() - began) * REST_PER_WORK), 3000);
      await new Promise((resolve) => setTimeout(resolve, rest));
    }
    busy = false;
  }
  return { ask, stop: () => (stopped = true) };
}

/** Reads `path`, and again whenever the topic has news. While the daemon is away, the last answer stays. */
export function useQuery<Data>(path: string | null, topic: Topic, method: "GET" | "POST" = "GET"): Query<Data> {
  const [answer, setAnswer] = useState<Query<Data> & { path?: string }>({});
  const currentTopic = useRef(topic);
  useEffect(() => void (currentTopic.current = topic));

  useLayoutEffect(() => {
    if (path === null) return;
    let wanted = true;
    const reader = paced(async () => {
      try {
        const data = await request<Data>(method, path);
        if (wanted) setAnswer({ path, data });
      } catch (thrown) {
        const error = thrown as ApiError;
        if (wanted) setAnswer((last) => (error.code === "unreachable" && last.path === path ? last : { path, error }));
      }
    });
    const stopListening = listen((news) => (news === EVERYTHING || currentTopic.current(news)) && reader.ask());
    reader.ask();
    return () => {
      wanted = false;
      reader.stop();
      stopListening();
    };
  }, [path, method]);

  return answer.path === path ? answer : {};
}
