import { isDeepStrictEqual } from "node:util";
import { beforeAll, expect, test } from "vitest";
import { leavesOf, restoreActor } from "../../src/actors/durable/snapshots.ts";
import type { Row, StoredActor } from "../../src/domain/ports/store.ts";
import { machines } from "../../src/machines/catalog.ts";
import { describeFailure, runSeed } from "../simulation/seeded/seed.ts";
import type { World } from "../simulation/world/world.ts";
import { DETOURS, takeDetour } from "./detours.ts";

const MOST_SEEDS = 300;

/** Besides those that an unguarded `always` leads out of: states that are left before the turn's commit. */
const LEFT_WITHIN_THE_TURN = [
  "system gate.recovering",
  "workflow trigger.onSchedule.deciding.skipping",
  "run finalizing.counting",
  "hook-chain halted.byOutage.claiming",
];

const leavesUnder = (node) =>
  node.type === "atomic" || node.type === "final" ? [node] : Object.values(node.states).flatMap(leavesUnder);
const STATES = Object.entries(machines).flatMap(([machine, { root }]) =>
  leavesUnder(root).map((node) => {
    const name = `${machine} ${node.path.join(".")}`;
    return { name, isTransient: LEFT_WITHIN_THE_TURN.includes(name) || !!node.always?.some(({ guard }) => !guard) };
  }),
);

const reached = new Set<string>();
const stored = new Set<string>();
const restored = new Set<string>();
const unreached = () => STATES.filter(({ name }) => !reached.has(name)).map(({ name }) => name);
const unrestored = () =>
  STATES.filter(({ name, isTransient }) => !isTransient && !restored.has(name)).map(({ name }) => name);

const statesByValue = new Map<string, string[]>();

function statesOf(actor: StoredActor): string[] {
  const key = actor.machine + JSON.stringify(JSON.parse(actor.snapshot).value);
  if (!statesByValue.has(key)) {
    const copy = restoreActor(actor, machines[actor.machine], { id: actor.id });
    expect(JSON.parse(JSON.stringify(copy.getPersistedSnapshot()))).toEqual(JSON.parse(actor.snapshot));
    statesByValue.set(
      key,
      leavesOf(copy.getSnapshot()).map((leaf) => `${actor.machine} ${leaf}`),
    );
  }
  return statesByValue.get(key);
}

/**
 * Crashes the daemon right after it stores a state that no daemon has been restored into yet, so the seed's checks
 * also show that it goes on from there. Finished and sleeping actors are not loaded at a start: theirs is a round trip.
 */
function crashInNewStates(world: World): void {
  let isNew = false;
  world.crashesAt = (moment) => moment === "after commit" && isNew;
  world.on("committed", (rows: Row[]) => {
    isNew = false;
    for (const row of rows) {
      if (row.kind === "transition") {
        for (const leaf of row.transition.to) reached.add(`${row.transition.machine} ${leaf}`);
      }
      if (row.kind !== "actor") continue;
      for (const state of statesOf(row.actor)) {
        stored.add(state);
        if (!row.actor.awake) restored.add(state);
        isNew ||= !restored.has(state);
      }
    }
  });
  world.on("restoring", (actors: StoredActor[]) => {
    const whole = actors.filter((actor) => isDeepStrictEqual(actor, world.database.actors.get(actor.id)));
    for (const state of whole.flatMap(statesOf)) restored.add(state);
  });
}

beforeAll(async () => {
  for (const detour of Object.values(DETOURS)) expect(await takeDetour(detour, crashInNewStates)).toEqual([]);
  for (let seed = 1; seed <= MOST_SEEDS && unreached().length + unrestored().length > 0; seed++) {
    const violations = await runSeed(seed, { prepare: crashInNewStates });
    if (violations.length > 0) throw new Error(`With crashes in new states: ${describeFailure(seed, violations)}`);
  }
}, 600_000);

test("every state of every machine is reached", () => {
  expect(unreached()).toEqual([]);
});

test("every state that can be stored is restored from its JSON", () => {
  expect(unrestored()).toEqual([]);
});

test("no state that is excused as transient is ever stored", () => {
  expect(STATES.filter(({ name, isTransient }) => isTransient && stored.has(name))).toEqual([]);
});
