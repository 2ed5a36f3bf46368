import { and, type AnyStateNode, type AnyTransitionDefinition, not, or } from "xstate";
import type { Chart, ChartState, ChartTransition } from "../domain/api/replies.ts";
import { type MachineName, machines } from "./catalog.ts";

/** XState's `and`, `or` and `not` give functions that carry their operands, and differ only in `check`. */
type Guard = string | { type: string; params?: unknown } | Combined;
type Combined = (() => boolean) & { check?: unknown; guards?: Guard[] };

const checkOf = (guard: unknown) => (guard as Combined).check;
const OPERATORS = new Map([
  [checkOf(and([])), "and"],
  [checkOf(or([])), "or"],
  [checkOf(not(() => true)), "not"],
]);

export function describeMachines(): Chart[] {
  return Object.entries(machines).map(([name, machine]) => describeChart(name as MachineName, machine.root));
}

export function describeChart(name: string, root: AnyStateNode): Chart {
  const nodes = withDescendants(root);
  return { name, states: nodes.map(describeState), transitions: nodes.flatMap(transitionsOf) };
}

function withDescendants(node: AnyStateNode): AnyStateNode[] {
  return [node, ...Object.values(node.states).flatMap(withDescendants)];
}

const pathOf = (node: AnyStateNode) => node.path.join(".");

function describeState(node: AnyStateNode): ChartState {
  return {
    path: pathOf(node),
    name: node.key,
    parent: node.parent ? pathOf(node.parent) : null,
    kind: node.type,
    initial: node.parent?.type === "compound" && node.parent.initial.target[0] === node,
    description: node.description ?? null,
    effects: node.invoke.map(({ src }) => (typeof src === "string" ? src : "inline")),
  };
}

function transitionsOf(node: AnyStateNode): ChartTransition[] {
  const choices: AnyTransitionDefinition[][] = [node.always ?? [], ...node.transitions.values()];
  return choices.flatMap((choice) =>
    choice.flatMap(({ target, eventType, guard, actions }) =>
      (target?.map(pathOf) ?? [null]).map((to) => ({
        from: pathOf(node),
        to,
        event: eventType || "always",
        guard: guard ? guardText(guard as Guard) : null,
        actions: actions.flatMap((action) => (typeof action === "function" ? [] : callText(action))),
      })),
    ),
  );
}

function guardText(guard: Guard, nested = false): string {
  if (typeof guard !== "function") return callText(guard);
  const operator = OPERATORS.get(guard.check);
  if (!operator) return "inline";
  const operands = (guard.guards ?? []).map((operand) => guardText(operand, true));
  if (operator === "not") return `not ${operands[0]}`;
  const text = operands.join(` ${operator} `);
  return nested ? `(${text})` : text;
}

/** Parameters that are worked out at run time are left out. */
function callText(call: string | { type: string; params?: unknown }): string {
  if (typeof call === "string") return call;
  const { type, params } = call;
  if (params === undefined || typeof params === "function") return type;
  return `${type}(${(params && typeof params === "object" ? Object.values(params).flat() : [params]).join(", ")})`;
}
