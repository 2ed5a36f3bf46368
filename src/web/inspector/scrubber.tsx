import { ChevronLeft, ChevronRight } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Api } from "../data/api.ts";
import { clock, duration } from "../ui/format.ts";
import { Elapsed } from "../ui/time.tsx";

/** How many steps on each side of the chosen one are listed. */
const NEAR = 20;

interface Props {
  transitions: Api.Transition[];
  index: number;
  hasEnded: boolean;
  /** `null` follows the newest. */
  choose(id: number | null): void;
  isPinned: boolean;
}

export function Scrubber({ transitions, index, hasEnded, choose, isPinned }: Props) {
  const strip = useRef<HTMLOListElement>(null);
  useLayoutEffect(() => {
    const step = strip.current?.querySelector<HTMLElement>("[aria-current]");
    if (step) strip.current!.scrollLeft = step.offsetLeft - strip.current!.clientWidth * 0.6;
  }, [transitions[index]?.id]);
  if (transitions.length === 0)
    return <p class="scrubber toolbar muted">Its transitions are no longer stored. New ones appear here.</p>;

  const last = transitions.length - 1;
  const go = (to: number) => choose(transitions[Math.max(0, Math.min(last, to))]!.id);
  const first = Math.max(0, index - NEAR);

  /** Until any of the states that it entered is left; other regions may move meanwhile. */
  function timeInState(at: number) {
    const step = transitions[at]!;
    const entered = enteredBy(step);
    const next = transitions.slice(at + 1).find((later) => entered.some((leaf) => !later.to.includes(leaf)));
    if (next) return duration(Date.parse(next.at) - Date.parse(step.at));
    return hasEnded ? "end" : <Elapsed since={step.at} />;
  }

  return (
    <section class="scrubber" aria-label="Transitions">
      <div class="row">
        <button class="button plain" aria-label="Previous transition" onClick={() => go(index - 1)}>
          <ChevronLeft size={15} />
        </button>
        <button class="button plain" aria-label="Next transition" onClick={() => go(index + 1)}>
          <ChevronRight size={15} />
        </button>
        <input
          class="grow"
          type="range"
          aria-label="Transition"
          min={0}
          max={last}
          value={index}
          onInput={(event) => go(event.currentTarget.valueAsNumber)}
        />
        <span class="small muted">
          {index + 1} of {transitions.length}
        </span>
        <button class="button plain" aria-pressed={!isPinned} onClick={() => choose(null)}>
          {hasEnded ? "End" : "Live"}
        </button>
      </div>
      <ol ref={strip}>
        {transitions.slice(first, index + NEAR).map((step, offset) => (
          <li key={step.id}>
            <button aria-current={first + offset === index ? "step" : undefined} onClick={() => choose(step.id)}>
              <span>
                <span class="muted">{step.event} →</span>{" "}
                <strong>
                  {enteredBy(step)
                    .map((leaf) => leaf.split(".").at(-1))
                    .join(", ")}
                </strong>
              </span>
              <span class="muted">
                {clock(step.at, "exact")} · {timeInState(first + offset)}
              </span>
            </button>
          </li>
        ))}
      </ol>
    </section>
  );
}

function enteredBy({ from, to }: Api.Transition): string[] {
  const entered = to.filter((leaf) => !from.includes(leaf));
  return entered.length > 0 ? entered : to;
}
