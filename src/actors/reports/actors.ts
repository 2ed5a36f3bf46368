// What the statechart inspector shows. All of it is worked out on request, so it costs nothing while nobody looks.
import type { AnyActorRef, AnyMachineSnapshot } from "xstate";
import type * as Api from "../../domain/api/replies.ts";
import { Refusal } from "../../domain/errors.ts";
import { iso } from "../../domain/records.ts";
import { type Address, hookChainAt, retryBlockAt, runAt } from "../addresses.ts";
import type { Core } from "../core.ts";
import { leavesOf } from "../durable/snapshots.ts";

const MOST_TRANSITIONS = 500;
/** Of each kind, since each is read from the store. */
const MOST_SLEEPERS = 100;

/** The actors in memory, and those that have left it to wait for a person. */
export async function listActors({ host, history }: Core): Promise<Api.Actor[]> {
  const [blocks, failed] = await Promise.all([history.activeBlocks(null), history.failedActions()]);
  const waiting: Address[] = [
    ...blocks.slice(0, MOST_SLEEPERS).map((block) => retryBlockAt(block.workflowId, block.itemKey)),
    ...failed
      .slice(0, MOST_SLEEPERS)
      .flatMap(({ run, action }) => [runAt(run.id, run.workflowId), hookChainAt(run.id, action.hook)]),
  ];
  const actors = new Map(host.live().map(({ address, snapshot }) => [address.id, describeActor(address, snapshot)]));
  for (const address of waiting) {
    const snapshot = !actors.has(address.id) && host.snapshot(address);
    if (snapshot) actors.set(address.id, describeActor(address, snapshot));
  }
  return [...actors.values()];
}

export async function inspectActor({ host, history, store }: Core, id: string): Promise<Api.ActorDetail> {
  const transitions = await history.transitions({ actorId: id }, MOST_TRANSITIONS);
  const address = host.live().find((actor) => actor.address.id === id)?.address ?? (store.actor(id) as Address | null);
  const snapshot: AnyMachineSnapshot | null = address && host.snapshot(address);
  if (!address || !snapshot)
    throw new Refusal("not_found", `There is no actor "${id}". Retention may have removed it.`);
  const deadlines = snapshot.status === "active" ? deadlinesOf(snapshot) : [];
  return { ...describeActor(address, snapshot), context: snapshot.context, deadlines, transitions };
}

function describeActor({ id, machine, parent, runId }: Address, snapshot: AnyMachineSnapshot): Api.Actor {
  return { id, machine, parent, runId, state: snapshot.value, leaves: leavesOf(snapshot) };
}

function deadlinesOf(snapshot: AnyMachineSnapshot): Api.ActorDetail["deadlines"] {
  return Object.values<AnyActorRef>(snapshot.children).flatMap((child) => {
    if (child.src !== "timer") return [];
    const { until, send } = child.getSnapshot().input as { until: number | null; send: string };
    return until === null ? [] : [{ event: send, at: iso(until) }];
  });
}
