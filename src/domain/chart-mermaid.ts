import type { Chart, ChartState } from "./api/replies.ts";
import { type Arrow, arrowsOf } from "./chart-arrows.ts";

/** Mermaid's ids are global, so each holds its whole path. The prefix keeps clear of its keywords. */
const idOf = (path: string) => `s_${path.replace(/\W/g, "_")}`;
const anyStateOf = (path: string) => `any_${path.replace(/\W/g, "_")}`;
const indent = (line: string) => `  ${line}`;

export function toMermaid(chart: Chart): string {
  const arrows = arrowsOf(chart);
  const childrenOf = (state: ChartState) => chart.states.filter(({ parent }) => parent === state.path);

  function declare(state: ChartState): string[] {
    const id = idOf(state.path);
    if (childrenOf(state).length > 0) return [`state "${state.name}" as ${id} {`, ...inside(state).map(indent), "}"];
    const effects = state.effects.length > 0 ? [`${id} : invoke ${state.effects.join(", ")}`] : [];
    return [`state "${state.name}" as ${id}`, ...effects];
  }

  function inside(state: ChartState): string[] {
    const children = childrenOf(state);
    const hasAnyState = arrows.some(({ from, inward }) => inward && from === state.path);
    return [
      ...children.flatMap((child, index) => [
        ...(state.kind === "parallel" && index > 0 ? ["--"] : []),
        ...declare(child),
        ...(child.initial ? [`[*] --> ${idOf(child.path)}`] : []),
        ...(child.kind === "final" ? [`${idOf(child.path)} --> [*]`] : []),
      ]),
      ...(hasAnyState ? [`state "any state" as ${anyStateOf(state.path)}`] : []),
      ...(state.parent === null ? [] : arrowsIn(state.path)),
    ];
  }

  function arrowsIn(path: string): string[] {
    return arrows
      .filter((arrow) => containerOf(arrow) === path)
      .map(
        ({ from, to, inward, labels }) =>
          `${(inward ? anyStateOf : idOf)(from)} --> ${idOf(to)} : ${labels.join("<br>")}`,
      );
  }

  const root = chart.states[0]!;
  // Mermaid allows regions only inside a state.
  const body = root.kind === "parallel" ? declare(root) : inside(root);
  return ["stateDiagram-v2", ...[...body, ...arrowsIn("")].map(indent), ""].join("\n");
}

/** An arrow that crosses a border is written at the top level, so that no state is named inside a foreign one. */
function containerOf({ from, to, inward }: Arrow): string {
  const parentOf = (path: string) => path.split(".").slice(0, -1).join(".");
  const home = inward ? from : parentOf(from);
  return home === parentOf(to) ? home : "";
}
