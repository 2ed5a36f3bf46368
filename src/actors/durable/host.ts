import {
  type AnyActor,
  type AnyEventObject,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  createActor,
  type InspectionEvent,
} from "xstate";
import { messageOf } from "../../domain/errors.ts";
import type { Clock } from "../../domain/ports/clock.ts";
import type { Row, Store, StoredActor } from "../../domain/ports/store.ts";
import { iso } from "../../domain/records.ts";
import type { MachineName } from "../../machines/catalog.ts";
import type { Address } from "../addresses.ts";
import type { Binding, Bindings, EventOf, InputOf, SnapshotOf } from "./binding.ts";
import { bindMachine, type Holder } from "./effects.ts";
import type { Journal } from "./journal.ts";
import { leavesOf, restoreActor, versionOf } from "./snapshots.ts";

interface Cell {
  address: Address;
  actor: AnyActor;
  /** The states and context as last journaled. */
  leaves: string[];
  context: unknown;
  orders: (() => void)[];
}

/** Told when an actor threw or could not be restored. The actor is gone by then; `snapshot` is its last one. */
export type Supervisor = (address: Address, problem: string, snapshot: string) => void;

/**
 * Holds every actor as a standalone XState actor in one map, so that each has a row of its own, one that fails harms no
 * other, and starting one does not get slower as their number grows.
 */
export class Host implements Holder {
  private readonly cells = new Map<string, Cell>();
  private readonly logics = new Map<MachineName, AnyStateMachine>();
  /** May be able to leave memory after the next commit. */
  private readonly touched = new Set<Cell>();
  private bindings!: Bindings;
  private supervise!: Supervisor;
  private stopped = false;
  readonly journal: Journal;
  readonly clock: Clock;
  private readonly store: Store;

  constructor(journal: Journal, clock: Clock, store: Store) {
    this.journal = journal;
    this.clock = clock;
    this.store = store;
  }

  bind(bindings: Bindings, supervise: Supervisor): void {
    this.bindings = bindings;
    this.supervise = supervise;
  }

  spawn<Name extends MachineName>(address: Address<Name>, input: InputOf<Name>): void {
    if (this.stopped) return;
    const cell = { address, leaves: [], context: null, orders: [] } as unknown as Cell;
    cell.actor = createActor(this.logicOf(address.machine), { ...this.optionsFor(cell), input });
    const snapshot = cell.actor.getSnapshot();
    if (cell.leaves.length === 0 && snapshot.status !== "error") this.record(cell, "created", leavesOf(snapshot));
    this.start(cell);
  }

  /** Loads a sleeping actor first. An actor that is finished or does not exist ignores the event. */
  send<Name extends MachineName>(address: Address<Name>, event: EventOf<Name>): void {
    this.trySend(address, event);
  }

  /** Like `send`, and returns whether there was an actor to take the event. */
  trySend<Name extends MachineName>(address: Address<Name>, event: EventOf<Name>): boolean {
    // If it cannot be woken, its supervisor may have put a new one in its place.
    const cell = this.cells.get(address.id) ?? this.wake(address) ?? this.cells.get(address.id);
    if (cell?.actor.getSnapshot().status !== "active") return false;
    const stamped: AnyEventObject = { ...event, at: this.clock.now() };
    cell.actor.send(stamped);
    return true;
  }

  /** `null` if there is no such actor, or none that can be read. */
  snapshot<Name extends MachineName>(address: Address<Name>): SnapshotOf<Name> | null {
    const cell = this.cells.get(address.id) ?? this.load(this.storedRow(address.id));
    return cell?.actor.getSnapshot() ?? null;
  }

  /** The actors in memory. */
  live(): { address: Address; snapshot: AnyMachineSnapshot }[] {
    return [...this.cells.values()].map(({ address, actor }) => ({ address, snapshot: actor.getSnapshot() }));
  }

  isLive(address: Address): boolean {
    return this.cells.has(address.id);
  }

  /** Brings back every actor that had work to do. Those that cannot be read are reported once the others are back. */
  restore(): void {
    const supervise = this.supervise;
    const failures: Parameters<Supervisor>[] = [];
    this.supervise = (...failure) => failures.push(failure);
    const cells = this.store.awakeActors().flatMap((stored) => this.load(stored) ?? []);
    for (const cell of cells) this.start(cell);
    this.supervise = supervise;
    for (const { address } of cells) this.send(address, { type: "restored" });
    for (const failure of failures) supervise(...failure);
  }

  remove(address: Address): void {
    this.evict(address.id);
    this.journal.put(address, rowKey(address.id), { kind: "actor_removed", actorId: address.id });
  }

  /** Takes the run's actors out of memory without a trace, for a run that was never committed. */
  forgetRun(runId: string): void {
    for (const { address } of this.cells.values()) if (address.runId === runId) this.evict(address.id);
  }

  /** To be called after each commit. */
  evictSleepers(): void {
    for (const cell of this.touched) {
      if (this.journal.has(rowKey(cell.address.id))) continue;
      this.touched.delete(cell);
      if (!this.isAwake(cell)) this.evict(cell.address.id);
    }
  }

  stop(): void {
    this.stopped = true;
    for (const id of this.cells.keys()) this.evict(id);
  }

  markDirty(actorId: string): void {
    const cell = this.cells.get(actorId);
    if (!cell) return;
    this.touched.add(cell);
    this.journal.put(cell.address, rowKey(actorId), () => this.rowOf(cell));
  }

  queueOrder(actorId: string, order: () => void): void {
    this.cells.get(actorId)?.orders.push(order);
  }

  fail(actorId: string, problem: string): void {
    const cell = this.cells.get(actorId);
    if (!cell) return;
    const { value, context } = cell.actor.getSnapshot();
    this.remove(cell.address);
    this.supervise(cell.address, problem, JSON.stringify({ value, context }));
  }

  private start(cell: Cell): void {
    this.cells.set(cell.address.id, cell);
    this.touched.add(cell);
    cell.actor.subscribe({
      next: (snapshot) => this.afterStep(cell, snapshot),
      error: (error) => this.fail(cell.address.id, messageOf(error)),
    });
    cell.actor.start();
  }

  private afterStep(cell: Cell, snapshot: AnyMachineSnapshot): void {
    const { id, machine } = cell.address;
    if (this.cells.get(id) !== cell) return;
    if (snapshot.context !== cell.context) this.markDirty(id);
    cell.context = snapshot.context;
    try {
      this.bindingOf(machine).onChange?.(snapshot);
      for (const order of cell.orders.splice(0)) order();
    } catch (error) {
      this.fail(id, messageOf(error));
    }
  }

  private wake(address: Address): Cell | undefined {
    const cell = this.load(this.storedRow(address.id));
    if (cell?.actor.getSnapshot().status !== "active") return undefined;
    this.start(cell);
    return cell;
  }

  private storedRow(actorId: string): StoredActor | null {
    // An actor that is pending but not in memory is about to be removed.
    return this.stopped || this.journal.has(rowKey(actorId)) ? null : this.store.actor(actorId);
  }

  private load(stored: StoredActor | null): Cell | undefined {
    if (!stored) return undefined;
    const { id, parent, runId } = stored;
    const address = { id, parent, runId, machine: stored.machine as MachineName };
    const cell = { address, orders: [] } as unknown as Cell;
    try {
      cell.actor = restoreActor(stored, this.logicOf(address.machine), this.optionsFor(cell));
    } catch (error) {
      this.remove(address);
      this.supervise(address, `its stored state cannot be read: ${messageOf(error)}`, stored.snapshot);
      return undefined;
    }
    const snapshot = cell.actor.getSnapshot();
    return Object.assign(cell, { leaves: leavesOf(snapshot), context: snapshot.context });
  }

  private evict(actorId: string): void {
    const cell = this.cells.get(actorId);
    if (!cell) return;
    this.cells.delete(actorId);
    this.touched.delete(cell);
    cell.actor.stop();
  }

  private optionsFor(cell: Cell) {
    // Subscribers see only where a step ends; the inspector also sees the states that it passed through.
    const inspect = (step: InspectionEvent) => {
      if (step.type !== "@xstate.microstep") return;
      const taken = step._transitions.find((transition) => transition.target);
      if (!taken) return;
      if (cell.leaves.length === 0) this.record(cell, "created", [taken.source.path.join(".")]);
      this.record(cell, taken.eventType || "always", leavesOf(step.snapshot as AnyMachineSnapshot));
      this.markDirty(cell.address.id);
    };
    return { id: cell.address.id, inspect };
  }

  private record(cell: Cell, event: string, to: string[]): void {
    const { id: actorId, machine, runId } = cell.address;
    const transition = { actorId, machine, runId, event, from: cell.leaves, to, at: iso(this.clock.now()) };
    this.journal.append(cell.address, { kind: "transition", transition });
    cell.leaves = to;
  }

  private rowOf(cell: Cell): Row {
    const { address, actor } = cell;
    const awake = this.isAwake(cell);
    const expiresAt = awake ? null : (this.bindingOf(address.machine).expiresAt?.(actor.getSnapshot()) ?? null);
    const snapshot = JSON.stringify(actor.getPersistedSnapshot());
    return { kind: "actor", actor: { ...address, version: versionOf(address.machine), snapshot, awake, expiresAt } };
  }

  private isAwake({ address, actor }: Cell): boolean {
    const snapshot = actor.getSnapshot();
    return snapshot.status === "active" && !this.bindingOf(address.machine).sleeps?.(snapshot);
  }

  private bindingOf(machine: MachineName): Binding<MachineName> {
    return this.bindings[machine] as Binding<MachineName>;
  }

  private logicOf(machine: MachineName): AnyStateMachine {
    return this.logics.getOrInsertComputed(machine, () => bindMachine(machine, this.bindingOf(machine), this));
  }
}

function rowKey(actorId: string): string {
  return `actor:${actorId}`;
}
