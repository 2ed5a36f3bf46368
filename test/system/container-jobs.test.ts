// What holds for a job in a container, beyond what every executor promises.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BARE_IMAGE, realPodman } from "../container/podman.ts";
import { bytesBelow } from "../e2e/workshop.ts";
import { eventually } from "../support/eventually.ts";
import { jobUnderTest, MIB, secret, TOKEN } from "../support/executor-suite.ts";

const { executorWith, podman } = realPodman();
const job = (settings = {}) => jobUnderTest(executorWith(settings));
const nameOf = (t) => `adispatch-${t.job.runId}`;
const stateOf = (t) => podman("inspect", "--format", "{{.State.Status}}", nameOf(t)).trim();

test("with no daemon, a flood waits at the log's cap instead of filling the disk, and none of it is lost", async () => {
  const t = job();
  await t.launch("dd if=/dev/zero bs=65536 count=3200 2>/dev/null; echo end", { maxLogBytes: MIB });
  // It has stalled once it gives signs of life and adds nothing.
  let last = { bytes: 0, at: 0 };
  await eventually(async () => {
    const now = { bytes: bytesBelow(t.dataDir), at: await t.executor.lastOutputAt(t.job) };
    if (now.bytes !== last.bytes) last = now;
    expect([now.bytes > 32 * MIB, now.at > last.at + 1500]).toEqual([true, true]);
  });
  expect([bytesBelow(t.dataDir) <= 73 * MIB, stateOf(t)]).toEqual([true, "running"]);
  expect(await t.follow()).toMatchObject({ kind: "exited", code: 0 });
  expect(await t.log()).toMatch(new RegExp(` ${198 * MIB + 4} bytes left out]\n\0+end\n$`));
});

test("the time limit holds while no daemon runs", async () => {
  const t = job();
  await t.launch("trap 'echo told' TERM; await never", { limits: { maxDurationMs: 0, graceMs: 1000 } });
  await eventually(() => expect(stateOf(t)).not.toBe("running"));
  expect(await t.follow()).toMatchObject({ kind: "overdue" });
  expect(await t.log()).toBe("told\n");
});

test("a process that outlives the command cannot keep the container, or change the exit code", async () => {
  const t = job();
  const exit = await t.run("(trap '' TERM; touch ready; await never) & await ready; exit 4");
  expect([exit, stateOf(t)]).toMatchObject([{ kind: "exited", code: 4 }, expect.not.stringMatching("running")]);
});

test("a container that is started a second time does not run the job again", async () => {
  const t = job();
  await t.launch("echo once >>count; exit 3");
  podman("wait", nameOf(t));
  podman("start", nameOf(t));
  expect(await t.follow()).toMatchObject({ kind: "exited", code: 3 });
  expect(readFileSync(join(t.workspace, "count"), "utf8")).toBe("once\n");
});

test("a container that someone removes is no success", async () => {
  const t = job();
  await t.launch("trap '' TERM; touch ready; await never");
  await t.reached("ready");
  podman("kill", nameOf(t));
  podman("rm", "--force", nameOf(t));
  expect(await t.follow()).toMatchObject({ kind: "lost", cause: "vanished" });
});

test("what a worker plants among its raw output is not followed, and does not keep it from ending", async () => {
  const t = job();
  const outside = join(t.root, "outside");
  writeFileSync(outside, "not for the log\n");
  await t.launch(`cd /adispatch/spool; echo hi; echo hi >&2; await go; ln -s ${outside} raw.stdout.1
    mkfifo raw.stdout.2; mkdir raw.stdout.3; echo last >raw.stdout.4; ln -sf ${outside} raw.stderr.1`);
  const following = t.follow();
  await t.printed("hi");
  t.open("go");
  expect(await following).toMatchObject({ kind: "exited", code: 0 });
  await t.executor.release(t.job);
  expect(t.live).toEqual({ stdout: "hi\nlast\n", stderr: "hi\n" });
  expect(readFileSync(outside, "utf8")).toBe("not for the log\n");
});

test("another user reads what the job is given and writes its result, in a workspace with an odd name", async () => {
  const t = job({ user: "1234:1234" });
  const script = `id -u; cat "$T_FILE" "$ADISPATCH_CONTEXT_FILE" - >/dev/null && own && touch "$STATE/x"; await go
    wc -c <"$T_FILE"; echo '{"schema_version":1,"result":"success"}' >"$ADISPATCH_RESULT_FILE"`;
  const path = join(t.root, 'a,b "c"=d');
  await t.launch(script, {
    workspace: { path, ifMissing: "create" },
    secrets: [secret("T", "first", "file")],
    stdin: "x",
    files: { "bin/own": "#!/bin/sh\necho own" },
    env: { STATE: { stateDir: true } },
  });
  const following = t.follow();
  await t.printed("own");
  await t.executor.renewSecret(t.job, secret("T", TOKEN, "file"));
  writeFileSync(join(path, "go"), "");
  await following;
  expect(t.live).toEqual({ stdout: "1234\nown\n520\n", stderr: "" });
  expect(await t.executor.readResult(t.job)).toMatchObject({ kind: "valid" });
});

test("an image without a shell runs its own command, but no agent", async () => {
  const t = job({ image: BARE_IMAGE });
  expect(await t.run("", { command: "", args: [] })).toMatchObject({ kind: "exited", code: 0 });
  expect(await t.log()).toBe("own command\n");
  t.next("steps/work-2");
  const problem = expect.stringContaining("need /bin/sh");
  expect(await t.run("", { stdin: "prompt" })).toMatchObject({ kind: "not_started", problem });
});

test("in an image without a shell, the log is whole and has nothing twice after restarts", async () => {
  const t = job({ image: BARE_IMAGE });
  await t.launch("seq 3000; echo $T >&2; await go; seq 3001 6000; await end; printf last; exit 7", {
    secrets: [secret("T", TOKEN)],
  });
  for (const [text, gate] of [
    ["\n3000\n", "go"],
    ["\n6000\n", "end"],
  ]) {
    t.follow();
    await t.printed(text);
    t.restart();
    t.open(gate);
  }
  expect(await t.follow()).toMatchObject({ kind: "exited", code: 7 });
  const numbers = Array.from({ length: 6000 }, (_, index) => `${index + 1}\n`).join("");
  expect([await t.log(), await t.log("stderr"), t.types()]).toEqual([`${numbers}last`, "[REDACTED]\n", []]);
});
