import { createHmac } from "node:crypto";
import { request as send } from "node:http";
import { createRequire } from "node:module";
import { request } from "undici";
import { expect, onTestFinished, test } from "vitest";
import { failureOf, setUp, sourceConfig } from "./set-up.ts";

const SECRET = "hush";
const SETTINGS = { host: "127.0.0.1", port: 0, secretEnv: "HOOK_SECRET" };
const examples = createRequire(import.meta.url)("@octokit/webhooks-examples");
const signatureOf = (body, secret = SECRET) => `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;

async function listening() {
  const world = await setUp();
  world.env.HOOK_SECRET = SECRET;
  const listener = await world.github.listenForWebhooks(SETTINGS);
  onTestFinished(() => listener.close());
  const url = `http://127.0.0.1:${listener.port}`;
  const cues = [];
  const stop = world.source.watch((ids) => cues.push(ids));

  async function post(event, body, headers = {}) {
    const signed = { "x-github-event": event, "x-hub-signature-256": signatureOf(body), ...headers };
    const reply = await request(`${url}/github`, { method: "POST", body, headers: signed });
    await reply.body.dump();
    return reply.statusCode;
  }
  /** The cues that a change on GitHub leads to. */
  async function cuesFrom(change) {
    world.double.sendWebhooksTo(`${url}/github`, SECRET);
    change();
    await world.double.delivered();
    world.double.sendWebhooksTo(null);
    return cues.splice(0);
  }
  return { ...world, listener, url, cues, stop, post, cuesFrom };
}

const labelled = JSON.stringify({
  action: "labeled",
  issue: { number: 7, title: "Größe 😀" },
  repository: { full_name: "ACME/App" },
});

test("a signed delivery cues the item without asking GitHub, as JSON or as a form", async () => {
  const { post, cues, double, stop } = await listening();
  const form = { "content-type": "application/x-www-form-urlencoded" };
  expect(await post("issues", labelled)).toBe(202);
  expect(await post("issues", `${new URLSearchParams({ payload: labelled })}`, form)).toBe(202);
  stop();
  await post("issues", labelled);
  expect([cues, double.requests]).toEqual([[["7"], ["7"]], []]);
});

test("a missing or wrong signature is a 401, a broken body a 400, and nothing else is served", async () => {
  const { post, cues, url } = await listening();
  for (const signature of ["", "sha256=abc", signatureOf(labelled, "other"), signatureOf(`${labelled} `)]) {
    expect(await post("issues", labelled, { "x-hub-signature-256": signature })).toBe(401);
  }
  expect([await post("issues", "{"), await post("issues", "null")]).toEqual([400, 400]);
  expect(await post("issues", labelled.replace("{", `{"a":${"[".repeat(100)}${"]".repeat(100)},`))).toBe(400);
  expect((await fetch(`${url}/api/v1/status`)).status).toBe(404);
  expect(cues).toEqual([]);
});

test("a body past GitHub's own limit is refused unread", async () => {
  const { listener } = await listening();
  const headers = { "content-length": 26 * 1024 * 1024, "x-hub-signature-256": signatureOf("") };
  const sending = send({ host: "127.0.0.1", port: listener.port, method: "POST", path: "/github", headers });
  const reply = await new Promise((resolve, reject) => sending.on("response", resolve).on("error", reject).write("{"));
  sending.destroy();
  expect(reply.statusCode).toBe(413);
});

test("all of GitHub's example deliveries are taken, and those about an item cue it", async () => {
  const { github, identities, post } = await listening();
  let itemsCued = 0;
  for (const { name, examples: deliveries } of examples) {
    for (const delivery of deliveries) {
      const cues = [];
      const config = sourceConfig(delivery.repository?.full_name ?? "acme/app", "reader");
      const stop = github.openSource(config, identities).watch((ids) => cues.push(ids));
      expect([name, await post(name, JSON.stringify(delivery))]).toEqual([name, 202]);
      stop();
      if (/^(issue|pull_request)/.test(name)) {
        expect(cues).toEqual([[`${(delivery.issue ?? delivery.pull_request).number}`]]);
        itemsCued++;
      }
      if (name.startsWith("installation")) expect(cues).toEqual(["all"]);
      if (name === "star") expect(cues).toEqual([]);
    }
  }
  expect(itemsCued).toBeGreaterThan(50);
});

test.each([
  ["closing", (_, blocker) => blocker.close()],
  ["unlinking", (issue, blocker) => issue.unblock(blocker)],
])("%s a blocker in another repository cues its dependent, which is free without a new listing", async (_, act) => {
  const { repo, lib, source, poll, cuesFrom } = await listening();
  const [issue, blocker] = [repo.addIssue(), lib.addIssue()];
  issue.blockBy(blocker);
  await poll(["dependencies"]);
  expect(await cuesFrom(() => blocker.addLabel("bug"))).toEqual([]);
  expect(await cuesFrom(() => act(issue, blocker))).toEqual([["1"]]);
  expect((await source.resolve(await source.get("1"), ["dependencies"])).fields["dependencies.blocked"]).toBe(false);
});

test("a push and a finished check show at once, however the lists lag", async () => {
  const { repo, source, double, poll, cuesFrom } = await listening();
  const pull = repo.addPull();
  const groups = ["pull_request", "checks"];
  const look = async () => (await source.resolve(await source.get("1"), groups)).fields;
  await poll(groups);
  double.lagLists();
  expect(await cuesFrom(() => pull.push())).toEqual([["1"]]);
  expect(await look()).toMatchObject({ head_sha: pull.pull.headSha, checks: "pending" });
  expect(await cuesFrom(() => pull.setCheck("test", "success"))).toEqual([["1"]]);
  expect((await look()).checks).toBe("success");
});

test("a missing secret or a taken port is an error that names it", async () => {
  const { github, listener } = await listening();
  expect((await failureOf(github.listenForWebhooks({ ...SETTINGS, secretEnv: "UNSET" }))).message).toContain("UNSET");
  const taken = await failureOf(github.listenForWebhooks({ ...SETTINGS, port: listener.port }));
  expect(taken.message).toContain(`127.0.0.1:${listener.port}`);
});
