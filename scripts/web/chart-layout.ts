// Lays the charts out while the UI is built, so that the browser needs no layout engine.
import ELK, { type ElkExtendedEdge, type ElkNode } from "elkjs";
import type { Chart, ChartState } from "../../src/domain/api/replies.ts";
import { type Arrow, arrowsOf, labelsOf } from "../../src/domain/chart-arrows.ts";
import { type Box, type Drawing, headingOf, TYPE, widthOf } from "../../src/web/inspector/drawing.ts";

/** The shape of the inspector's canvas. Of several layouts, the one that is largest in it wins. */
const CANVAS = { width: 1100, height: 700 };
const STYLES = ["RIGHT", "DOWN"].flatMap((direction) =>
  ["DEPTH_FIRST", "GREEDY"].map((cycles) => ({ direction, cycles })),
);
type Style = (typeof STYLES)[number];

const ANY = "*";
const REGION_GAP = 14;
const LONGEST_LABEL = 20;

const elk = new ELK();

export async function layOut(chart: Chart): Promise<Drawing> {
  const root = chart.states[0]!;
  const regions = root.kind === "parallel" ? childrenOf(chart, root) : [root];
  const options: Drawing[][] = [];
  for (const region of regions) {
    options.push(await Promise.all(STYLES.map((style) => layOutRegion(chart, region, style))));
  }
  return largest(arrangements(options));
}

const childrenOf = (chart: Chart, state: ChartState) => chart.states.filter(({ parent }) => parent === state.path);
const scaleOf = ({ width, height }: Drawing) => Math.min(CANVAS.width / width, CANVAS.height / height);
const largest = (drawings: Drawing[]) => drawings.reduce((a, b) => (scaleOf(b) > scaleOf(a) ? b : a));

/** Drops each drawing that another beats in both width and height. */
function compact(drawings: Drawing[]): Drawing[] {
  const kept: Drawing[] = [];
  for (const drawing of drawings.toSorted((a, b) => a.width - b.width || a.height - b.height)) {
    if (drawing.height < (kept.at(-1)?.height ?? Infinity)) kept.push(drawing);
  }
  return kept;
}

/** The compact ways to put the regions beside and below each other, in their order. */
function arrangements(regions: Drawing[][]): Drawing[] {
  if (regions.length === 1) return compact(regions[0]!);
  const splits = regions.slice(1).flatMap((_, index) => {
    const later = arrangements(regions.slice(index + 1));
    return arrangements(regions.slice(0, index + 1)).flatMap((a) =>
      later.flatMap((b) => [join(a, b, a.width + REGION_GAP, 0), join(a, b, 0, a.height + REGION_GAP)]),
    );
  });
  return compact(splits);
}

function join(a: Drawing, b: Drawing, dx: number, dy: number): Drawing {
  const move = <Place extends { x: number; y: number }>(it: Place) => ({ ...it, x: it.x + dx, y: it.y + dy });
  const size = { width: Math.max(a.width, b.width + dx), height: Math.max(a.height, b.height + dy) };
  // The regions at the edge of the smaller part grow, so that all line up.
  const [start, side] = dx > 0 ? (["y", "height"] as const) : (["x", "width"] as const);
  const stretched = (part: Drawing) =>
    part.states.map((it) =>
      it.parent === "" && it[start] + it[side] === part[side] ? { ...it, [side]: size[side] - it[start] } : it,
    );
  return {
    ...size,
    states: [...stretched(a), ...stretched(b).map(move)],
    anyStates: [...a.anyStates, ...b.anyStates.map(move)],
    arrows: [...a.arrows, ...b.arrows.map((it) => ({ ...it, points: it.points.map(move), label: move(it.label) }))],
  };
}

async function layOutRegion(chart: Chart, region: ChartState, style: Style): Promise<Drawing> {
  const isInside = (path: string) => region.path === "" || `${path}.`.startsWith(`${region.path}.`);
  const arrows = arrowsOf(chart).filter(({ from }) => isInside(from));
  const graph = await elk.layout({ ...nodeOf(chart, region, arrows, style), edges: arrows.map(edgeOf) });

  const boxes = new Map(flatten(graph).map((node) => [node.id, boxOf(node)]));
  return {
    width: Math.round(graph.width!),
    height: Math.round(graph.height!),
    states: chart.states
      .filter(({ path }) => path !== "" && isInside(path))
      .map((state) => ({ ...state, ...boxes.get(idOf(state.path))!, notes: notesOf(chart, state) })),
    anyStates: [...boxes].filter(([id]) => id.endsWith(ANY)).map(([, box]) => box),
    arrows: graph.edges!.map(({ sections = [], labels }, index) => {
      const { from, to, events } = arrows[index]!;
      const points = sections.flatMap((it) => [it.startPoint, ...(it.bendPoints ?? []), it.endPoint]);
      return {
        from,
        to,
        events,
        points: points.map(({ x, y }) => ({ x: Math.round(x), y: Math.round(y) })),
        label: { ...boxOf(labels![0]!), lines: labels![0]!.text!.split("\n") },
      };
    }),
  };
}

const idOf = (path: string) => `/${path}`;
const flatten = (node: ElkNode): ElkNode[] => [node, ...(node.children ?? []).flatMap(flatten)];

function boxOf({ x = 0, y = 0, width = 0, height = 0 }: Partial<Box>): Box {
  return { x: Math.round(x), y: Math.round(y), width: Math.round(width), height: Math.round(height) };
}

/** A state's effects, and the events that it handles without being left. */
function notesOf(chart: Chart, state: ChartState): string[] {
  const handled = chart.transitions.filter(({ from, to }) => from === state.path && to === null);
  return [
    ...state.effects.map((name) => `invoke ${name}`),
    ...labelsOf(handled, chart.transitions).map((label) => `on ${label}`),
  ];
}

function nodeOf(chart: Chart, state: ChartState, arrows: Arrow[], style: Style): ElkNode {
  const { width, height } = headingOf({ ...state, notes: notesOf(chart, state) });
  const children = childrenOf(chart, state).toSorted((a, b) => Number(b.initial) - Number(a.initial));
  if (children.length === 0) return { id: idOf(state.path), width, height };

  const hasAnyState = arrows.some(({ from, inward }) => inward && from === state.path);
  return {
    id: idOf(state.path),
    layoutOptions: {
      ...optionsOf(style),
      "elk.padding": `[top=${state.path ? height + 2 : 12},left=12,bottom=12,right=12]`,
      "elk.nodeSize.constraints": "MINIMUM_SIZE",
      // ELK turns a nested graph's minimum size along with the graph.
      "elk.nodeSize.minimum": `(${width},${style.direction === "DOWN" ? width : height})`,
    },
    children: [
      ...children.map((child) => nodeOf(chart, child, arrows, style)),
      ...(hasAnyState ? [{ id: idOf(state.path) + ANY, width: 70, height: 22 }] : []),
    ],
  };
}

function edgeOf({ from, to, inward, labels }: Arrow, index: number): ElkExtendedEdge {
  const lines = labels.flatMap(wrap);
  const size = { width: widthOf(lines) + 8, height: lines.length * TYPE.lineHeight + 4 };
  return {
    id: `arrow ${index}`,
    sources: [idOf(from) + (inward ? ANY : "")],
    targets: [idOf(to)],
    labels: [{ text: lines.join("\n"), ...size, layoutOptions: { "elk.edgeLabels.inline": "true" } }],
  };
}

/** The guard gets lines of its own. */
function wrap(label: string): string[] {
  const line = new RegExp(`\\S.{0,${LONGEST_LABEL - 1}}(?= |$|(?<=\\())|\\S+`, "g");
  return label.split(/ (?=\[)/).flatMap((part) => part.match(line) ?? []);
}

function optionsOf({ direction, cycles }: Style): Record<string, string> {
  return {
    "elk.algorithm": "layered",
    "elk.direction": direction,
    "elk.hierarchyHandling": "INCLUDE_CHILDREN",
    "elk.json.shapeCoords": "ROOT",
    "elk.json.edgeCoords": "ROOT",
    "elk.layered.cycleBreaking.strategy": cycles,
    "elk.layered.nodePlacement.strategy": "NETWORK_SIMPLEX",
    "elk.layered.edgeLabels.centerLabelPlacementStrategy": "TAIL_LAYER",
    "elk.layered.spacing.nodeNodeBetweenLayers": "12",
    "elk.layered.spacing.edgeNodeBetweenLayers": "12",
    "elk.layered.spacing.edgeEdgeBetweenLayers": "6",
    "elk.spacing.nodeNode": "14",
    "elk.spacing.edgeNode": "10",
    "elk.spacing.edgeEdge": "7",
    "elk.spacing.edgeLabel": "2",
    "elk.spacing.nodeSelfLoop": "16",
  };
}
