import { signal, useComputed } from "@preact/signals";
import { clock, duration, relative } from "./format.ts";

/** Ticks only in the browser: nothing is fetched for it. */
const now = signal(Date.now());
setInterval(() => (now.value = Date.now()), 1000);

function Ticking({ text }: { text: (now: number) => string }) {
  return <>{useComputed(() => text(Math.max(now.value, Date.now())))}</>;
}

export function When({ at }: { at: string }) {
  return (
    <time dateTime={at} title={clock(at, "full")}>
      <Ticking key={at} text={(time) => relative(Date.parse(at), time)} />
    </time>
  );
}

export function Elapsed({ since }: { since: string }) {
  return <Ticking key={since} text={(time) => duration(Math.max(1000, time - Date.parse(since)))} />;
}
