import { expect, test } from "vitest";
import { UNKNOWN_USAGE } from "../../src/domain/usage.ts";
import { agentUsageOf, conversationAfter, newWorkLog, withReport } from "../../src/domain/work-log.ts";

const tokens = (inputTokens) => ({ ...UNKNOWN_USAGE, inputTokens });
const after = (log, report) => withReport(newWorkLog(conversationAfter(log)), report);

test.each([
  ["was killed before it gave totals", { call: { id: "a", usage: tokens(700) } }],
  ["failed at once with totals of zero", { usage: tokens(0) }],
])("a job is charged in full after one that %s", (_, report) => {
  const first = withReport(newWorkLog(null), { sessionId: "s", usage: tokens(1000) });
  expect(agentUsageOf(after(after(first, report), { usage: tokens(1500) }), null).inputTokens).toBe(500);
});
