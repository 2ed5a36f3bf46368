import { readFileSync } from "node:fs";
import { agents } from "../../src/adapters/agents/agents.ts";

export const ANSWER_SCHEMA = {
  type: "object",
  additionalProperties: false,
  required: ["result", "outcome", "message"],
  properties: {
    result: { type: "string", enum: ["success", "failure", "question"] },
    outcome: { type: ["string", "null"], enum: ["approve", null] },
    message: { type: "string" },
  },
};
export const ANSWER = { result: "success", outcome: "approve", message: "All done." };

export const requestFor = (name, { agent = {}, ...changes } = {}) => ({
  agent: { name, prompt: "", model: null, access: "edit", args: [], price: null, ...agent },
  answerSchema: ANSWER_SCHEMA,
  sessionId: null,
  maxCostUsd: null,
  variables: [],
  isolated: false,
  ...changes,
});

export const streamFile = (name: string, scene: string) => new URL(`streams/${name}-${scene}.jsonl`, import.meta.url);
export const recorded = (name, scene) => readFileSync(streamFile(name, scene), "utf8").trimEnd().split("\n");

/** Reads lines as the daemon does. */
export function readLines(name, lines: string[], now = Date.now()) {
  const read = lines.map((line) => agents[name].readLine(line, now));
  const report: any = {};
  for (const part of read.flatMap((line) => line.report ?? [])) {
    const { trouble } = report;
    Object.assign(report, part, part.trouble?.kind === "failed" && trouble && { trouble });
  }
  return {
    report,
    text: read.map((line) => line.text).join(""),
    events: read.flatMap((line) => line.events),
    calls: read.flatMap((line) => line.report?.call ?? []),
  };
}
