import { type AnyActor, type AnyMachineSnapshot, type AnyStateMachine, createActor, type Snapshot } from "xstate";
import type { StoredActor } from "../../domain/ports/store.ts";
import type { MachineName } from "../../machines/catalog.ts";
import { type RawSnapshot, snapshotMigrations } from "../../machines/migrations.ts";

type ActorOptions = NonNullable<Parameters<typeof createActor<AnyStateMachine>>[1]>;

export function versionOf(machine: MachineName): number {
  return snapshotMigrations[machine].length + 1;
}

/** The stored actor, migrated and not yet started. Throws if the snapshot does not fit its chart. */
export function restoreActor(stored: StoredActor, logic: AnyStateMachine, options: ActorOptions): AnyActor {
  const name = stored.machine as MachineName;
  if (stored.version > versionOf(name)) throw new Error(`its version ${stored.version} is from a newer adispatchd`);
  const raw = snapshotMigrations[name]
    .slice(stored.version - 1)
    .reduce((snapshot, migrate) => migrate(snapshot), JSON.parse(stored.snapshot) as RawSnapshot);
  // Given no snapshot, XState would start afresh.
  if (!raw?.context || !raw.value) throw new Error("it has no state or no context");

  const actor = createActor(logic, { ...options, snapshot: raw as unknown as Snapshot<unknown> });
  const snapshot: AnyMachineSnapshot = actor.getSnapshot();
  if (snapshot.status === "error") throw snapshot.error;
  const idle = snapshot._nodes.flatMap((node) => node.invoke).find((invoke) => !snapshot.children[invoke.id]);
  if (idle && snapshot.status === "active") throw new Error(`its effect ${String(idle.src)} is missing`);
  return actor;
}

/** The active leaf states, as dotted paths. */
export function leavesOf(snapshot: AnyMachineSnapshot): string[] {
  const leaves = snapshot._nodes.filter((node) => node.type === "atomic" || node.type === "final");
  return leaves.sort((a, b) => a.order - b.order).map((node) => node.path.join("."));
}
