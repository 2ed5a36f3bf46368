// What every executor promises. An executor's own test file calls `executorSuite` with a way to create it.
import { randomBytes } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import type { Executor, Job, JobEvent, LaunchPlan } from "../../src/domain/ports/executor.ts";
import type { RunFiles, RunOutput } from "../../src/domain/ports/run-files.ts";
import { eventually } from "./eventually.ts";

/** Called once per simulated daemon; those of one test share a data directory. */
export type CreateExecutor = (deps: { dataDir: string; knownSecrets: () => string[] }) => {
  executor: Executor;
  runFiles: RunFiles;
  runOutput: RunOutput;
  /** For a job that works on a copy: where this machine has that copy, once there is one. */
  liveWorkspace?(job: Job): string | undefined;
};

export const MIB = 1024 * 1024;
export const TOKEN = `ghs_${randomBytes(190).toString("base64url")}.-.${randomBytes(195).toString("base64url")}`.slice(
  0,
  520,
);
export const secret = (name, value, delivery = "env") => ({ name, value, delivery, expiresAt: null, mintedBy: null });

/** Shell functions for every test script: `await NAME` waits until the test calls `open(NAME)`. */
const PRELUDE = `await() { until [ -e "$ADISPATCH_WORKSPACE/$1" ]; do sleep 0.02; done; }
event() { printf '@@ADISPATCH_EVENT %s\\n' "$1"; }
`;

export function filesBelow(dir: string): string[] {
  const entries = readdirSync(dir, { recursive: true, withFileTypes: true });
  return entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
}

/** One job, and a stand-in for the daemon that stores what it reports. The job is killed when the test ends. */
export function jobUnderTest(create: CreateExecutor, { step = "main", known = [] as string[] } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "adispatch-job-")));
  const dataDir = join(root, "data");
  const workspace = join(root, "work spaces", "one");
  const job = { runId: `run-20270102T030405006Z-${randomBytes(4).toString("hex")}`, step };
  const boot = () => create({ dataDir, knownSecrets: () => known });
  const jobs = [job];
  let watching = new AbortController();

  const t = {
    ...boot(),
    root,
    dataDir,
    workspace,
    job,
    events: [] as JobEvent[],
    cursor: { stdout: 0, stderr: 0 },
    live: { stdout: "", stderr: "" },
    plan: (script: string, changes: Partial<LaunchPlan> = {}): LaunchPlan => ({
      command: "sh",
      args: ["-c", PRELUDE + script],
      env: {},
      secrets: [],
      context: { schema_version: 1 },
      workspace: { path: workspace, ifMissing: "create" },
      maxLogBytes: 100 * MIB,
      ...changes,
    }),
    launch: (script: string, changes?) =>
      t.executor.launch(t.job, async () => t.plan(script, changes), watching.signal),
    follow(observer = {}) {
      const following = t.executor.follow(
        t.job,
        {
          cursor: t.cursor,
          output: (stream, text) => void (t.live[stream] += text()),
          events: async (events, cursor) => t.store(events, cursor),
          ...observer,
        },
        watching.signal,
      );
      following.catch(() => {});
      return following;
    },
    store(events, cursor) {
      t.events.push(...events);
      t.cursor = cursor;
    },
    async run(script: string, changes?) {
      await t.launch(script, changes);
      return t.follow();
    },
    /** The daemon stops wherever it is, and a new one starts. */
    restart() {
      watching.abort();
      watching = new AbortController();
      Object.assign(t, boot());
    },
    /** Turns to the run's next job. */
    next(nextStep: string, runId = job.runId) {
      jobs.push((t.job = { runId, step: nextStep }));
      t.cursor = { stdout: 0, stderr: 0 };
    },
    open(name: string) {
      if (t.liveWorkspace) return void eventually(() => writeFileSync(join(t.liveWorkspace(t.job), name), ""));
      mkdirSync(workspace, { recursive: true });
      writeFileSync(join(workspace, name), "");
    },
    reached: (name: string) =>
      eventually(() => expect(existsSync(join(t.liveWorkspace?.(t.job) ?? workspace, name))).toBe(true)),
    printed: (text: string) => eventually(() => expect(t.live.stdout).toContain(text)),
    log: async (stream = "stdout") =>
      (await t.runOutput.readLog(job.runId, stream, { offset: 0, limit: 99 * MIB })).data,
    types: () => t.events.map((event) => event.type),
  };
  const first = t.executor;
  onTestFinished(async () => {
    watching.abort();
    for (const executor of new Set([first, t.executor])) for (const each of jobs) await executor.stop(each, "SIGKILL");
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  });
  return t;
}

const numbered = (count: number) => Array.from({ length: count }, (_, index) => index + 1);

/** `interruptible` is a script that prints, and then runs until SIGINT kills it. */
export function executorSuite(create: CreateExecutor, { interruptible = "echo ready; exec sleep 600" } = {}) {
  describe("starting and ending", () => {
    test("a job gets its arguments, context and workspace, and its exit code and both logs come back", async () => {
      const t = jobUnderTest(create);
      const { args } = t.plan('printf "[%s]" "$@"; cat - "$ADISPATCH_CONTEXT_FILE" >&2; touch here; exit 3');
      const exit = await t.run("", { args: [...args, "sh", "a b", "", "$(x) *", "é\n"], context: { n: 7 } });
      expect(exit).toMatchObject({ kind: "exited", code: 3 });
      expect(await t.log()).toBe("[a b][][$(x) *][é\n]");
      expect(JSON.parse(await t.log("stderr"))).toEqual({ n: 7 });
      expect(t.live).toEqual({ stdout: await t.log(), stderr: await t.log("stderr") });
      expect(await t.runOutput.readDocument(t.job.runId, "context")).toEqual({ content: { n: 7 }, error: null });
      await t.reached("here");
    });

    test("a job runs once, however many daemons launch it, at once or after its end", async () => {
      const t = jobUnderTest(create);
      const plan = async () => t.plan("echo once >>count");
      const daemons = [t, ...numbered(4).map(() => create({ dataDir: t.dataDir, knownSecrets: () => [] }))];
      await Promise.all(daemons.map(({ executor }) => executor.launch(t.job, plan, new AbortController().signal)));
      expect(await t.follow()).toMatchObject({ kind: "exited", code: 0 });
      await t.executor.release(t.job);
      await t.runFiles.scrub(t.job.runId);
      t.restart();
      const again = vi.fn(plan);
      await t.executor.launch(t.job, again, new AbortController().signal);
      expect(again).not.toHaveBeenCalled();
      expect(readFileSync(join(t.workspace, "count"), "utf8")).toBe("once\n");
    });

    test.each(["stop", "follow"])("a job that meets %s before its launch is complete never runs", async (first) => {
      const t = jobUnderTest(create);
      const slowPlan = async () => {
        await (first === "stop" ? t.executor.stop(t.job, "SIGTERM") : t.follow());
        return t.plan("true");
      };
      await t.executor.launch(t.job, slowPlan, new AbortController().signal);
      t.restart();
      expect(await t.run("true")).toMatchObject({ kind: "not_started" });
      expect(existsSync(t.workspace)).toBe(false);
    });

    test("a missing command is not started, unlike a job that exits with 127", async () => {
      const missing = await jobUnderTest(create).run("", { command: "no-such-program" });
      expect(missing).toMatchObject({ kind: "not_started", problem: expect.stringContaining("no-such-program") });
      expect(await jobUnderTest(create).run("no-such-program")).toMatchObject({ kind: "exited", code: 127 });
    });

    test("SIGTERM reaches the job, which may end as it likes", async () => {
      const t = jobUnderTest(create);
      await t.launch("trap 'echo bye; exit 9' TERM; touch ready; await never");
      await t.reached("ready");
      await t.executor.stop(t.job, "SIGTERM");
      expect(await t.follow()).toMatchObject({ kind: "exited", code: 9 });
      expect(await t.log()).toBe("bye\n");
    });

    test("a job that asks for it gets SIGINT instead, also from a later daemon", async () => {
      const t = jobUnderTest(create);
      await t.launch(interruptible, { stopsOnInterrupt: true });
      t.follow();
      await t.printed("\n");
      t.restart();
      await t.executor.stop(t.job, "SIGTERM");
      const { signal, code } = await t.follow();
      expect(["SIGINT", 130]).toContain(signal ?? code);
    });

    test("SIGKILL ends a job that ignores SIGTERM, and a later daemon knows that it did", async () => {
      const t = jobUnderTest(create);
      await t.launch("trap '' TERM; echo ready; await never");
      t.follow();
      await t.printed("ready");
      t.restart();
      await t.executor.stop(t.job, "SIGTERM");
      await t.executor.stop(t.job, "SIGKILL");
      t.restart();
      expect(await t.follow()).toMatchObject({ kind: "signalled", signal: "SIGKILL" });
      expect(await t.log()).toBe("ready\n");
    });

    test("a hook script without a workspace gets a scratch directory and a log of its own", async () => {
      const t = jobUnderTest(create, { step: "actions/4/attempt-1" });
      const exit = await t.run("echo hook >file; cat file", { workspace: { path: t.workspace, ifMissing: "scratch" } });
      expect(exit).toMatchObject({ kind: "exited", code: 0 });
      expect(existsSync(t.workspace)).toBe(false);
      expect([t.live.stdout, await t.log()]).toEqual(["hook\n", ""]);
    });
  });

  describe("adoption", () => {
    test("a job that ends while no daemon runs keeps its status, end time, output time and whole log", async () => {
      const t = jobUnderTest(create);
      const launched = await t.launch("echo before; await go; sleep 0.1; echo after; touch done; exit 5");
      t.follow();
      await t.printed("before");
      t.restart();
      const released = Date.now();
      t.open("go");
      await t.reached("done");
      expect(await t.launch("false")).toEqual(launched);
      await eventually(async () => expect(await t.executor.lastOutputAt(t.job)).toBeGreaterThan(released));
      const exit = await t.follow();
      expect(exit).toMatchObject({ kind: "exited", code: 5 });
      expect(exit.endedAt).toBeGreaterThan(released);
      await eventually(() => expect(Date.now()).toBeGreaterThan(exit.endedAt + 50));
      await t.executor.release(t.job);
      t.restart();
      await t.executor.stop(t.job, "SIGKILL");
      expect(await t.follow()).toEqual(exit);
      expect([await t.log(), t.live.stdout]).toEqual(["before\nafter\n", "before\nafter\n"]);
    });

    test("no byte or event is lost or doubled, whether the daemon dies before or after it stores events", async () => {
      const t = jobUnderTest(create);
      const line = (n) => `@@ADISPATCH_EVENT {"type":"n","n":${n},"é":"[REDACTED]${"-".repeat(300)}"}`;
      const format = line("%s").replace("[REDACTED]", "%s");
      const script = `for n in $(seq 1500); do printf '${format}\\n' $n "$T"; done; printf '${format}' 1501 "$T"`;
      await t.launch(script, { secrets: [secret("T", TOKEN)] });
      let deaths = 0;
      for (let exit; !exit;) {
        let batches = deaths % 3;
        const die = (events, cursor) => {
          if (batches-- > 0) return Promise.resolve(t.store(events, cursor));
          if (deaths++ % 2 === 0) t.store(events, cursor);
          t.restart();
          return new Promise(() => {});
        };
        exit = await t.follow({ events: die }).catch((error) => expect(error.name).toBe("AbortError") && undefined);
      }
      expect(deaths).toBeGreaterThan(3);
      expect(t.events.map((event) => event.payload.n)).toEqual(numbered(1501));
      expect(await t.log()).toBe(numbered(1501).map(line).join("\n"));
      expect(t.live.stdout).toBe(await t.log());
    });
  });

  describe("output", () => {
    test("writing to /dev/stdout and /dev/stderr loses nothing", async () => {
      const t = jobUnderTest(create);
      await t.run("echo a >&2; echo b >/dev/stderr; echo c; echo d | tee /dev/stdout; echo e >/dev/stderr");
      expect([await t.log(), await t.log("stderr")]).toEqual(["c\nd\nd\n", "a\nb\ne\n"]);
    });

    test("a prompt shows up before its line ends, and a character split over two writes stays whole", async () => {
      const t = jobUnderTest(create, { known: [TOKEN] });
      await t.launch("printf 'Continue? \\342\\202'; await go; printf '\\254'");
      const following = t.follow();
      await t.printed("Continue? ");
      t.open("go");
      await following;
      expect(t.live.stdout).toBe("Continue? €");
    });

    test("event lines count on both streams, and a bad one gives a warning with its place", async () => {
      const t = jobUnderTest(create);
      await t.launch(`printf '@@ADISPATCH_EVENT {"type":"status","message":"hi"}\\r\\n'; event '{"type": oops}'
        await go; event '{"type":"progress","value":0.5}' >&2`);
      const following = t.follow();
      await eventually(() => expect(t.events).toHaveLength(2));
      t.open("go");
      await following;
      expect(t.events).toMatchObject([
        { origin: "worker", type: "status", payload: { message: "hi" } },
        { origin: "orchestrator", type: "diagnostic.event_parse_warning" },
        { origin: "worker", type: "progress", payload: { value: 0.5 } },
      ]);
      expect(t.events[1].payload.message).toMatch(/byte 52 of stdout is not valid JSON at column 28/);
    });

    test("past the cap the start and the last MiB are kept, across a restart, and events still count", async () => {
      const t = jobUnderTest(create);
      await t.launch(`seq 600000; event '{"type":"mid"}'; await go; seq 100000`, { maxLogBytes: 10_000 });
      t.follow();
      await eventually(() => expect(t.types()).toContain("mid"));
      t.restart();
      t.open("go");
      await t.follow();
      const printed = `${numbered(600_000).join("\n")}\n@@ADISPATCH_EVENT {"type":"mid"}\n${numbered(100_000).join("\n")}\n`;
      const [head, tail] = (await t.log()).split(/\n\[adispatch: .*\n\[adispatch: \d+ bytes left out\]\n/);
      expect([head === printed.slice(0, 10_000), tail === printed.slice(-MIB)]).toEqual([true, true]);
      expect(await t.log()).toContain(` ${printed.length - 10_000 - MIB} bytes left out`);
      expect(t.types()).toEqual(["diagnostic.log_truncated", "mid"]);
      expect(await t.runOutput.logSizes(t.job.runId)).toMatchObject({
        stdout: { truncated: true },
        stderr: { truncated: false },
      });
    });

    test("a flood of events is cut off with a notice, and the last status still arrives", async () => {
      const t = jobUnderTest(create);
      await t.launch(`yes '@@ADISPATCH_EVENT {bad' | head -n 3000
        yes '@@ADISPATCH_EVENT {"type":"status","message":"busy"}' | head -n 100000
        event '{"type":"status","message":"almost"}'; await go; event '{"type":"status","message":"done"}'`);
      const following = t.follow();
      await eventually(() => expect(t.events.at(-1)?.payload.message).toBe("almost"));
      t.open("go");
      await following;
      expect(t.types().filter((type) => type === "diagnostic.event_parse_warning")).toHaveLength(20);
      expect(t.types().filter((type) => type === "diagnostic.events_truncated")).toHaveLength(1);
      expect(t.events.length).toBeLessThan(5060);
      expect(t.events.at(-1).payload).toEqual({ message: "done" });
    });
  });

  describe("results and secrets", () => {
    test.each([
      ["true", { kind: "absent" }],
      [`echo '{"schema_version":1,"result":"failure"}' >"$R"`, { kind: "valid", result: { result: "failure" } }],
      ['ln -s "$ADISPATCH_CONTEXT_FILE" "$R"', { kind: "invalid", problem: expect.stringContaining("regular file") }],
      ['mkfifo "$R"', { kind: "invalid", problem: expect.stringContaining("regular file") }],
      ['head -c 1048577 /dev/zero >"$R"', { kind: "invalid", problem: expect.stringContaining("1 MiB") }],
    ])("the result after `%s`", async (script, expected) => {
      const t = jobUnderTest(create);
      await t.run(`R=$ADISPATCH_RESULT_FILE; ${script}`);
      expect(await t.executor.readResult(t.job)).toMatchObject(expected);
    });

    test("a secret reaches no log, event, result or kept file, and is nowhere once the run is scrubbed", async () => {
      const own = "the-daemons-own-secret";
      const keyLines = [randomBytes(48).toString("base64"), randomBytes(48).toString("base64")];
      const key = `-----BEGIN KEY-----\n${keyLines.join("\n")}\n-----END KEY-----\n`;
      const quoted = 'pa"ss\\wörd';
      const basic = Buffer.from(`x-access-token:${TOKEN}`).toString("base64");
      const t = jobUnderTest(create, { known: [own] });
      await t.launch(
        `printf 'split %.200s' "$T"; await go; printf '%s\\n' "$T" | cut -c201-
        echo "Authorization: Basic $BASIC" >&2; sed 's/^/> /' "$KEY_FILE"; printf '%s\\n' "$JSON" "$OWN"
        event "{\\"type\\":\\"status\\",\\"message\\":\\"$T\\",\\"$T\\":[$JSON]}"; event "{\\"$T"
        echo "{\\"schema_version\\":1,\\"result\\":\\"success\\",\\"message\\":\\"is $T\\"}" |
          tee "$ADISPATCH_RESULT_FILE" "$ADISPATCH_RESULT_FILE.tmp" >"report.txt"`,
        {
          env: { BASIC: basic, JSON: JSON.stringify(quoted), OWN: own },
          secrets: [secret("T", TOKEN), secret("KEY", key, "file"), secret("Q", quoted)],
          context: { body: `pasted ${own}` },
        },
      );
      t.follow();
      await t.printed("split ");
      t.restart();
      t.open("go");
      await t.follow();
      const result = await t.executor.readResult(t.job);
      await t.executor.release(t.job);
      expect((await t.executor.secrets(t.job)).map(({ name }) => name)).toEqual(["T", "KEY", "Q"]);
      await t.runFiles.keep(t.job.runId, t.workspace, ["*.txt"], MIB);
      const before = await t.runOutput.readDocument(t.job.runId, "result");
      await t.runFiles.scrub(t.job.runId);
      await t.runFiles.scrub(t.job.runId);

      expect(await t.log()).toMatch(/^split \[REDACTED]\n(> \[REDACTED]\n){4}"\[REDACTED]"\n\[REDACTED]\n/);
      expect(result).toMatchObject({ result: { message: "is [REDACTED]" } });
      expect(t.events[0].payload).toEqual({ message: "[REDACTED]", "[REDACTED]": ["[REDACTED]"] });
      expect(await t.runOutput.readDocument(t.job.runId, "result")).toEqual(before);
      expect(await t.runOutput.listKept(t.job.runId)).toMatchObject([{ path: "report.txt" }]);
      const stored = filesBelow(t.dataDir).map((file) => readFileSync(file, "utf8"));
      const everything = [...stored, JSON.stringify([t.live, t.events, result, before])].join();
      for (const piece of [TOKEN.slice(0, 12), TOKEN.slice(-12), basic.slice(24, 40), ...keyLines, "wörd", own]) {
        expect(everything).not.toContain(piece);
      }
    });

    test("a renewed token file holds the new value, and both values are redacted", async () => {
      const t = jobUnderTest(create);
      const [old, renewed] = [secret("T", "first-token", "file"), secret("T", "second-token", "file")];
      const script = 'a=$(cat "$T_FILE"); echo "$a"; await go; echo "$a $(cat "$T_FILE") $(($(wc -c <"$T_FILE"))) $T"';
      await t.launch(script, { secrets: [old] });
      const following = t.follow();
      await t.printed("[REDACTED]");
      await t.executor.renewSecret(t.job, renewed);
      t.open("go");
      await following;
      expect(await t.log()).toBe("[REDACTED]\n[REDACTED] [REDACTED] 12 \n");
      expect(await t.executor.secrets(t.job)).toEqual([old, renewed]);
    });
  });
}
