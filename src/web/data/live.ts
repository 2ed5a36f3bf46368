// One event stream tells every page when to read again. Pages never patch their data from it, so a missed event
// cannot leave them wrong.
import { signal } from "@preact/signals";
import { API, withQuery } from "./api.ts";

export interface News {
  type: string;
  payload: { runId?: string | null; actorId?: string; machine?: string; type?: string };
}

/** Anything may have changed: the stream has just opened, or the user did something. */
export const EVERYTHING: News = { type: "everything", payload: {} };

const RECONNECT_MS = 1000;
const TYPES = [
  "run.event",
  "run.action",
  "actor.transition",
  "block.created",
  "block.cleared",
  "notification",
  "system.status",
  "config.reloaded",
  "overrides.changed",
  "retention.finished",
];

export const connection = signal<"connecting" | "live" | "lost">("connecting");
const listeners = new Set<(news: News) => void>();

export function listen(listener: (news: News) => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function announce(news: News): void {
  for (const listener of listeners) listener(news);
}

export function goLive(): () => void {
  const onNews = (news: News) => {
    connection.value = "live";
    announce(news);
  };
  return openStream({ types: TYPES }, onNews, () => (connection.value = "lost"));
}

/** A browser allows only six connections to a host, so a hidden tab gives its streams back. */
export function openStream(
  { types, run }: { types: string[]; run?: string },
  onNews: (news: News) => void,
  onLost?: () => void,
): () => void {
  let source: EventSource | undefined;
  let retry: number | undefined;

  function close() {
    source?.close();
    clearTimeout(retry);
  }

  function open() {
    close();
    if (document.hidden) return;
    source = new EventSource(withQuery(`${API}/events`, { types: types.join(), run }));
    source.addEventListener("stream.open", () => onNews(EVERYTHING));
    for (const type of types) source.addEventListener(type, ({ data }) => onNews(JSON.parse(data)));
    // EventSource itself gives up for good on an error status, such as a proxy's 502 during a restart.
    source.addEventListener("error", () => {
      close();
      onLost?.();
      retry = window.setTimeout(open, RECONNECT_MS);
    });
  }

  open();
  document.addEventListener("visibilitychange", open);
  return () => {
    close();
    document.removeEventListener("visibilitychange", open);
  };
}
