import { spawn } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { eventually } from "../support/eventually.ts";
import { filesBelow, jobUnderTest, MIB, secret, TOKEN } from "../support/executor-suite.ts";
import { create, DAEMON_ENV, isAlive, pidIn, PLATFORMS, table } from "./support.ts";

const runDir = (t) => join(t.dataDir, "runs", t.job.runId);

describe.each(PLATFORMS)("with $name", ({ create, isBash }) => {
  const hostile = { PATH: "/nowhere", IFS: "x", ENV: "/no", PWD: "/x", n: "1", line: "'\"$(x)\n", EMPTY: "" };
  test.each([{}, hostile, { UID: "77", OPTIND: "no", SHELLOPTS: "errexit", SHLVL: "9", "a.b": "c" }])(
    "the worker sees exactly its own environment: %j",
    async (env) => {
      const t = jobUnderTest(create);
      await t.run("", { command: process.execPath, args: ["-p", "JSON.stringify(process.env)"], env });
      const { __CF_USER_TEXT_ENCODING: _addedByMacOs, ...seen } = JSON.parse(await t.log());
      expect(seen).toEqual({
        PATH: DAEMON_ENV.PATH,
        HOME: "/home/daemon",
        LANG: "C",
        ...env,
        ADISPATCH_CONTEXT_FILE: join(runDir(t), "context.json"),
        ADISPATCH_RESULT_FILE: join(runDir(t), "result.json"),
        ADISPATCH_WORKSPACE: t.workspace,
      });
    },
  );

  test.each([
    ["kill -KILL $$", { kind: "signalled", signal: "SIGKILL" }],
    ["ulimit -c 0; kill -SEGV $$", { kind: "signalled", signal: "SIGSEGV" }],
    ["exit 137", isBash ? { kind: "signalled", signal: "SIGKILL" } : { kind: "exited", code: 137 }],
    ["kill -INT $$", isBash ? { kind: "signalled", signal: "SIGINT" } : { kind: "exited", code: 130 }],
    ["trap '' TERM; kill 0; exit 4", { kind: "exited", code: 4 }],
  ])("`%s` ends as %j, and the wrapper adds nothing to the log", async (script, exit) => {
    const t = jobUnderTest(create);
    expect(await t.run(script)).toMatchObject(exit);
    expect(t.live).toEqual({ stdout: "", stderr: "" });
  });

  test("a new daemon stops a job that it adopted", async () => {
    const t = jobUnderTest(create);
    await t.launch("trap 'seq 3; exit 7' TERM; touch ready; await never");
    await t.reached("ready");
    t.restart();
    const following = t.follow();
    await t.executor.stop(t.job, "SIGTERM");
    expect(await following).toMatchObject({ kind: "exited", code: 7 });
    expect(await t.log()).toBe("1\n2\n3\n");
  });

  test("a job whose wrapper was killed is lost, and does not run on unwatched", async () => {
    const t = jobUnderTest(create);
    const { pid } = await t.launch("echo $$ >pid; touch ready; await never");
    await t.reached("ready");
    process.kill(pid, "SIGKILL");
    await eventually(() => expect(isAlive(pid)).toBe(false));
    t.restart();
    expect(await t.follow()).toMatchObject({ kind: "lost", cause: "vanished" });
    expect(isAlive(pidIn(join(t.workspace, "pid")))).toBe(false);
  });
});

test("no secret is on any command line, and the job's folder is private", async () => {
  const t = jobUnderTest(create);
  const { pid } = await t.launch("touch ready; await never", {
    secrets: [secret("T", TOKEN), secret("F", TOKEN, "file")],
  });
  await t.reached("ready");
  const commandLines = (await table.members(pid)).join();
  expect(commandLines).toContain("await never");
  expect(commandLines).not.toContain(TOKEN);
  const modes = ["", "secrets", "secrets/F", "context.json"].map(
    (name) => statSync(join(runDir(t), name)).mode & 0o777,
  );
  expect(modes).toEqual([0o700, 0o700, 0o600, 0o600]);
});

test.each([
  ["echo hi", 0o644, "is not executable; run chmod +x"],
  ["#!/bin/sh\r\necho hi\r\n", 0o755, "Windows line endings"],
  ["\ufeff#!/bin/sh\necho hi\n", 0o755, "byte order mark"],
  ["#!/no/python\n", 0o755, "interpreter /no/python"],
])("the script %j with mode %i is not started, and the problem says why", async (content, mode, problem) => {
  const t = jobUnderTest(create);
  writeFileSync(join(t.root, "script"), content, { mode });
  const exit = await t.run("", { command: join(t.root, "script") });
  expect(exit).toMatchObject({ kind: "not_started", problem: expect.stringContaining(problem) });
});

test("values that no program can be given are refused by name, without being quoted", async () => {
  expect(await jobUnderTest(create).run("true", { env: { TITLE: "private\0" } })).toMatchObject({
    problem: "the variable TITLE holds a NUL character, which cannot be passed to a program",
  });
  await expect(jobUnderTest(create).launch("true", { args: ["x".repeat(4 * MIB)] })).rejects.toThrow("too long");
});

test("a stop right after the launch is never lost", async () => {
  for (let delay = 0; delay < 12; delay++) {
    const t = jobUnderTest(create);
    await t.launch("", { command: "sleep", args: ["600"] });
    await new Promise((resolve) => setTimeout(resolve, delay / 3));
    await t.executor.stop(t.job, "SIGTERM");
    expect((await t.follow()).kind).not.toBe("lost");
  }
});

test("processes that outlive the command cannot keep the job: those in its group are killed", async () => {
  const t = jobUnderTest(create);
  const escape = `const c = child_process.spawn("sleep", ["60"], { detached: true, stdio: "inherit" });
    c.unref(); fs.writeFileSync("escaped", String(c.pid))`;
  const script = `"$NODE" -e "$ESCAPE"; trap '' TERM
    sleep 600 & echo $! >holding; sleep 600 >/dev/null 2>&1 & echo $! >quiet; echo last`;
  const exit = await t.run(script, { env: { NODE: process.execPath, ESCAPE: escape } });
  const [escaped, ...members] = ["escaped", "holding", "quiet"].map((name) => pidIn(join(t.workspace, name)));
  process.kill(escaped, "SIGKILL");
  expect(exit).toMatchObject({ kind: "exited", code: 0 });
  expect(members.map(isAlive)).toEqual([false, false]);
  expect(await t.log()).toBe("last\n");
});

test.each([
  ["vanished", (pid) => `${pid} 1 9 ${table.boot()} 1`],
  ["reboot", (pid) => `${pid} 1 9 an-earlier-boot ${table.startTime(pid)}`],
])("a reused pid is not signalled, and the job is lost (%s)", async (cause, identity) => {
  const t = jobUnderTest(create);
  const stranger = spawn("cat", { detached: true });
  onTestFinished(() => void stranger.kill("SIGKILL"));
  mkdirSync(runDir(t), { recursive: true });
  writeFileSync(join(runDir(t), "claim"), `start ${identity(stranger.pid)}\n`);
  await t.executor.stop(t.job, "SIGTERM");
  await t.executor.stop(t.job, "SIGKILL");
  expect(await t.follow()).toMatchObject({ kind: "lost", cause });
  stranger.stdin.write("alive");
  await eventually(() => expect(String(stranger.stdout.read())).toBe("alive"));
});

test("a job ends with its true status though its workspace and folders were deleted", async () => {
  const t = jobUnderTest(create);
  await t.launch(
    'echo ready; while [ -d "$ADISPATCH_WORKSPACE" ]; do sleep 0.02; done; head -c 20000000 /dev/zero && exit 6',
  );
  const following = t.follow();
  await t.printed("ready");
  rmSync(t.dataDir, { recursive: true });
  rmSync(t.workspace, { recursive: true });
  expect(await following).toMatchObject({ kind: "exited", code: 6 });
  expect(t.types()).toEqual(["diagnostic.log_write_error"]);
  await t.executor.release(t.job);
  await t.runFiles.scrub(t.job.runId);
});

test("a job whose output cannot be written runs on, and logging resumes when it can", async () => {
  const t = jobUnderTest(create);
  const blocked = join(runDir(t), "raw.stdout.0");
  mkdirSync(runDir(t), { recursive: true });
  symlinkSync("/no/room", blocked);
  await t.launch("seq 300000 && touch survived; await go; seq 300000");
  await t.reached("survived");
  rmSync(blocked);
  t.open("go");
  expect(await t.follow()).toMatchObject({ kind: "exited", code: 0 });
  expect((await t.log()).slice(-14)).toBe("299999\n300000\n");
  expect(t.types()).toEqual(["diagnostic.log_write_error"]);
});

test("a log that cannot be written is reported once, and events and the ending still arrive", async () => {
  const t = jobUnderTest(create);
  mkdirSync(t.dataDir);
  writeFileSync(join(t.dataDir, "logs"), "");
  expect(await t.run(`seq 100000; event '{"type":"end"}'`)).toMatchObject({ kind: "exited", code: 0 });
  expect(t.types()).toEqual(["diagnostic.log_write_error", "end"]);
});

test("raw output is reclaimed as it is read, and a fast worker cannot pile it up", async () => {
  const t = jobUnderTest(create, { known: [TOKEN] });
  await t.launch("head -c 150000000 /dev/zero; echo end", { maxLogBytes: MIB });
  const size = (file) => statSync(file, { throwIfNoEntry: false })?.size ?? 0;
  const samples = [];
  const sampler = setInterval(() => samples.push(filesBelow(t.dataDir).reduce((sum, file) => sum + size(file), 0)), 5);
  await t.follow().finally(() => clearInterval(sampler));
  expect(samples.length).toBeGreaterThan(3);
  expect(Math.max(...samples)).toBeLessThan(45 * MIB);
  expect((await t.log()).slice(-5)).toBe("\0end\n");
});

test("a log write that the daemon died after, before its checkpoint, is not doubled", async () => {
  const t = jobUnderTest(create);
  await t.launch("echo one; await two; echo two; await three; echo three");
  t.follow();
  await t.printed("one");
  const checkpoint = readFileSync(join(runDir(t), "raw.checkpoint"));
  t.open("two");
  await t.printed("two");
  t.restart();
  writeFileSync(join(runDir(t), "raw.checkpoint"), checkpoint);
  t.open("three");
  await t.follow();
  expect(await t.log()).toBe("one\ntwo\nthree\n");
});
