import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { and, createMachine, not, or } from "xstate";
import { PAGE, withCurrentDiagrams } from "../../scripts/machine-docs.ts";
import { toMermaid } from "../../src/domain/chart-mermaid.ts";
import { machines } from "../../src/machines/catalog.ts";
import { describeChart, describeMachines } from "../../src/machines/describe.ts";
import { test } from "../support/e2e.ts";

const door = describeChart(
  "door",
  createMachine({
    id: "door",
    initial: "shut",
    on: { kicked: ".broken" },
    states: {
      shut: {
        description: "Keeps the cold out.",
        initial: "locked",
        states: {
          locked: {
            invoke: { src: "listen" },
            on: {
              turned: [
                { guard: and(["fits", not(or(["rusty", "frozen"]))]), target: "free" },
                { guard: { type: "madeOf", params: { metals: ["tin", "lead"] } }, target: "#door.broken" },
                { actions: "rattle" },
              ],
            },
          },
          free: { always: "locked" },
        },
      },
      broken: { type: "final" },
    },
  }).root,
);

test("a chart's description names its nested states, effects and guards", () => {
  expect(door.states.slice(1, 3)).toMatchObject([
    { path: "shut", parent: "", kind: "compound", initial: true, description: "Keeps the cold out." },
    { path: "shut.locked", parent: "shut", kind: "atomic", effects: ["listen"] },
  ]);
  expect(door.transitions.map(({ event, guard, to, actions }) => [event, guard, to, ...actions])).toEqual([
    ["kicked", null, "broken"],
    ["turned", "fits and not (rusty or frozen)", "shut.free"],
    ["turned", "madeOf(tin, lead)", "broken"],
    ["turned", null, null, "rattle"],
    ["always", null, "shut.locked"],
  ]);
});

test("the Mermaid diagram holds each arrow once", () => {
  expect(toMermaid(door).match(/\w+ --> .* : .*/g)).toEqual([
    "s_shut_locked --> s_shut_free : turned [fits and not (rusty or frozen)]",
    "s_shut_free --> s_shut_locked : always",
    "any_ --> s_broken : kicked",
    "s_shut_locked --> s_broken : turned [madeOf(tin, lead)]",
  ]);
});

test("every guard and effect of the real charts has a name to draw", () => {
  const names = describeMachines().flatMap(({ states, transitions }) => [
    ...states.flatMap(({ effects }) => effects),
    ...transitions.map(({ guard }) => guard ?? ""),
  ]);
  expect(names.filter((name) => /\binline\b|\[object/.test(name))).toEqual([]);
});

test("the diagrams in the docs are current; npm run docs:machines redraws them", () => {
  const page = readFileSync(PAGE, "utf8");
  expect(page).toBe(withCurrentDiagrams(page));
});

test("adispatch machines prints the charts with no daemon and no config", async ({ project }) => {
  const [json, mermaid, unknown] = await Promise.all([
    project.cli("machines", "--format", "json"),
    project.cli("machines", "run"),
    project.cli("machines", "rnu"),
  ]);
  expect(JSON.parse(json.stdout)).toEqual({ machines: describeMachines() });
  expect(mermaid.stdout).toBe(toMermaid(describeChart("run", machines.run.root)));
  expect(unknown).toMatchObject({ code: 2, stderr: expect.stringContaining("Use one of: system") });
});
