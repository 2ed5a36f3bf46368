import { type RunningDaemon, until } from "./project.ts";

/** Waits until nothing is being listed, read again or planned. */
export function settled(daemon: RunningDaemon) {
  const actorsRest = async () => {
    const leaves = (await daemon.get("/actors")).actors.flatMap((actor) => actor.leaves);
    return !leaves.some((leaf) => /\.(recovering|polling|rereading|gathering|admitting)$/.test(leaf));
  };
  // Checks that take over a second, as on a busy machine, go on while the actors rest.
  const checksAreOver = async () => (await daemon.get("/status")).scheduler.lastPlanningStep?.finishedAt !== null;
  const isSettled = async () => (await actorsRest()) && (await checksAreOver()) && actorsRest();
  return until(isSettled, "the daemon to finish polling and planning");
}

/** Has every source polled and planned now, instead of after the polling interval. */
export async function pollOnce(daemon: RunningDaemon) {
  await daemon.post("/scheduler/pause");
  await daemon.post("/scheduler/resume");
  await settled(daemon);
}
