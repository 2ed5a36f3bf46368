import { firstOf } from "./clip.ts";

const CUT_NOTE = "\n\n[cut to fit]";

export function commentMarker(runId: string, actionId: number): string {
  return `<!-- adispatchd:${runId}:${actionId} -->`;
}

/** The comment as it is sent. Its text can hold no HTML comment, so it cannot forge or swallow a marker. */
export function markedComment(text: string, marker: string, maxLength = Infinity): string {
  const ending = `\n\n${marker}`;
  const escaped = text.replaceAll("<!--", "&lt;!--").trimEnd();
  if (escaped.length + ending.length <= maxLength) return escaped + ending;
  return firstOf(escaped, maxLength - ending.length - CUT_NOTE.length) + CUT_NOTE + ending;
}

export function endsWithMarker(body: string, marker: string): boolean {
  const trimmed = body.trimEnd();
  return trimmed.slice(trimmed.lastIndexOf("\n") + 1) === marker;
}

/** Marks the one comment that a workflow keeps up to date under `key`. */
export function keyMarker(workflowId: string, key: string): string {
  return `<!-- adispatchd-key:${workflowId}:${key} -->`;
}

export function hasMarker(body: string, marker: string): boolean {
  return body.split("\n").some((line) => line.trimEnd() === marker);
}

/** The run that a `commentMarker` on the last line names. */
export function runIdOfMarker(body: string): string | undefined {
  return /(?:^|\n)<!-- adispatchd:([\w.-]+):\d+ -->$/.exec(body.trimEnd())?.[1];
}

export function withoutMarkers(body: string): string {
  return body.replaceAll(/^<!-- adispatchd.* -->[ \r]*$/gm, "").trim();
}
