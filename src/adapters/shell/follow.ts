import { MINUTE } from "../../domain/duration.ts";
import type { Exit } from "../../domain/ports/executor.ts";
import type { OutputPump } from "../shared/output-pump.ts";
import { LINGER_MS } from "../shared/piped-script.ts";
import type { ClaimState, Start } from "./claim.ts";
import { lastWriteAt, type SegmentPlace } from "../shared/segments.ts";
import { Wakeups } from "./wakeups.ts";
import type { WrapperProcess } from "./wrapper-process.ts";
import { MAX_BACKLOG_BYTES } from "../shared/segment-script.ts";

/** Output is gathered this long before it is read, and a short job is over before it costs a watch. */
const GATHER_MS = 20;
const POLL_MS = { blind: 250, adopted: 4000, quiet: MINUTE };
/** Looks at quiet jobs share the instants of this grid, since waking the daemon costs more than a look. */
const GRID_MS = 250;

type Pump = OutputPump<SegmentPlace>;

export async function followJob(
  wrapper: WrapperProcess,
  pumpFor: (start: Start) => Pump,
  signal: AbortSignal,
): Promise<Exit> {
  const wakeups = new Wakeups(wrapper, signal);
  try {
    if (wrapper.hasChild) await wakeups.pause(GATHER_MS);
    const { start, exit } = await decideClaim(wrapper, signal);
    if (!start) return exit ?? { kind: "lost", cause: "vanished", endedAt: Date.now() };

    const pump = pumpFor(start);
    await copyWhileRunning(wrapper, start, pump, wakeups);
    const killedOrphans = !wrapper.claim.read().exit && (await wrapper.killOrphans(start));
    if (killedOrphans || wrapper.wasSeenRunning) await wrapper.untilGroupIsGone(start, signal);

    signal.throwIfAborted();
    const claim = wrapper.claim.read();
    await pump.finish(
      claim.lostOutput ? "Some output was lost: the disk was full or the run's folder was gone." : null,
    );
    return claim.exit ?? exitWithoutStatus(wrapper, start, claim);
  } finally {
    wakeups.close();
  }
}

/** Waits for our own wrapper's bid. With none on its way, makes sure that a stray one comes too late. */
export async function decideClaim(wrapper: WrapperProcess, signal: AbortSignal): Promise<ClaimState> {
  for (;;) {
    signal.throwIfAborted();
    const state = wrapper.claim.read();
    if (state.decided) return state;
    if (wrapper.hasChild) await new Promise((resolve) => setTimeout(resolve, 5));
    else wrapper.claim.refuse("its launch did not complete, or its folder was deleted");
  }
}

async function copyWhileRunning(wrapper: WrapperProcess, start: Start, pump: Pump, wakeups: Wakeups): Promise<void> {
  let lingerEndsAt: number | undefined;
  let endingPollMs = 2;
  for (wakeups.reset(); wrapper.isRunning(start); wakeups.reset()) {
    const watching = wakeups.watchFolder();
    const { exit, stops, unlinked } = wrapper.claim.read();
    const caughtUp = await pump.drain(MAX_BACKLOG_BYTES);

    // Counted from after a drain, when the wrapper no longer waits for us with the command's last output in its pipe.
    // A job that was asked to stop has its whole grace period instead, which ends with SIGKILL.
    if (exit && stops.length === 0) lingerEndsAt ??= performance.now() + LINGER_MS;
    if (lingerEndsAt !== undefined && performance.now() >= lingerEndsAt) wrapper.signal(start, "SIGKILL");
    if (!caughtUp) continue;

    const isEnding = exit !== null || stops.includes("SIGKILL");
    // The wrapper's own exit changes no file.
    if (isEnding) await wakeups.pause((endingPollMs = Math.min(2 * endingPollMs, POLL_MS.blind)));
    else {
      if (watching && !unlinked && !pump.holdsEvents) await sleepWhileQuiet(wrapper, start, wakeups);
      else await wakeups.untilChange(POLL_MS.blind);
      await wakeups.pause(GATHER_MS);
    }
  }
}

/** Nothing announces that an adopted wrapper was killed, so that alone is checked more often. */
async function sleepWhileQuiet(wrapper: WrapperProcess, start: Start, wakeups: Wakeups): Promise<void> {
  // The spread keeps jobs that were adopted together from all being checked in the same turn.
  const stepMs = (wrapper.isOurChild(start) ? POLL_MS.quiet : POLL_MS.adopted) * (1 + Math.random() / 2);
  for (let sleptMs = 0; sleptMs < POLL_MS.quiet; sleptMs += stepMs) {
    const waitMs = Math.round(stepMs - ((performance.now() + stepMs) % GRID_MS));
    if ((await wakeups.untilChange(waitMs)) || !wrapper.isRunning(start)) return;
  }
}

function exitWithoutStatus(wrapper: WrapperProcess, start: Start, { stops, changedAt }: ClaimState): Exit {
  if (stops.includes("SIGKILL")) return { kind: "signalled", signal: "SIGKILL", endedAt: changedAt };
  const cause = start.boot === wrapper.table.boot() ? "vanished" : "reboot";
  const lastSignOfLife = Math.max(changedAt, lastWriteAt(wrapper.jobDir));
  return { kind: "lost", cause, endedAt: wrapper.wasSeenRunning ? Date.now() : lastSignOfLife };
}
