import { expect, test } from "vitest";
import { decideFollowUpTrust, decideTrust } from "../../src/domain/trust.ts";

const HOUR = 3_600_000;
const workflow = { trust: { authors: [] }, filter: { field: "labels", operator: "contains", value: "ready" } };
const item = { fields: { labels: ["ready"] } };
const outsider = { login: "outsider", standing: "outsider" };

function trustedWhenLabelledBy(login, own = {}) {
  const labelings = [{ label: "ready", by: { login, standing: "ours" }, at: HOUR }];
  const facts = { author: outsider, labelings, edits: [] };
  return decideTrust(workflow, item, facts, { hookLabels: [], tokenSpans: [], ...own }, 2 * HOUR).trusted;
}

test("the owner of a personal token approves by labelling, unless the daemon or a worker may have done it", () => {
  expect(trustedWhenLabelledBy("owner")).toBe(true);
  expect(trustedWhenLabelledBy("owner", { tokenSpans: [[0, HOUR / 2]] })).toBe(true);
  expect(trustedWhenLabelledBy("owner", { tokenSpans: [[0, Infinity]] })).toBe(false);
  expect(trustedWhenLabelledBy("owner", { hookLabels: [{ label: "ready", addedAt: HOUR, itemReadAt: null }] })).toBe(
    false,
  );
  expect(trustedWhenLabelledBy("our-app[bot]")).toBe(false);
});

test("an outsider's edit after the last approval keeps feedback from starting a run", () => {
  const editedAt = (at) => ({ author: outsider, labelings: [], edits: [{ what: "body", by: outsider, at }] });
  expect(decideFollowUpTrust([], editedAt(0), HOUR).trusted).toBe(true);
  expect(decideFollowUpTrust([], editedAt(2 * HOUR), HOUR)).toMatchObject({
    trusted: false,
    reason: expect.stringContaining("outsider changed its body"),
  });
  expect(decideFollowUpTrust([], { unknown: "GitHub is down." }, HOUR).trusted).toBe(false);
});
