// What every executor promises to agents and to the steps around a worker. Call it beside `executorSuite`.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { eventually } from "./eventually.ts";
import { type CreateExecutor, filesBelow, jobUnderTest, MIB, secret, TOKEN } from "./executor-suite.ts";

const result = (fields: object) =>
  `echo '${JSON.stringify({ schema_version: 1, result: "success", ...fields })}' >"$ADISPATCH_RESULT_FILE"`;
const event = (type, payload) => ({ origin: "worker", type, payload });
const measure = (line: string) => ({
  text: `${line.slice(0, 12)}:${line.length}\n`,
  events: [event("agent.report", { length: line.length })],
});

export function executorStepsSuite(create: CreateExecutor) {
  describe("what a job is given", () => {
    test("it gets its input, its files and its own programs, and they go with it", async () => {
      const t = jobUnderTest(create);
      const stdin = `${"é$(x)".repeat(50_000)}\n`;
      const { args } = t.plan('cat - "$1" "$SCHEMA"; cat2; ls -A');
      await t.run("", {
        args: [...args, "sh", { file: "a/one" }],
        env: { SCHEMA: { file: "two" } },
        stdin,
        files: { "a/one": "given-1 ", two: "given-2 ", "bin/cat2": "#!/bin/sh\necho given-3" },
      });
      expect(await t.log()).toBe(`${stdin}given-1 given-2 given-3\n`);
      await t.executor.release(t.job);
      const left = filesBelow(t.dataDir).filter((file) => !file.endsWith(".log"));
      expect(left.map((file) => readFileSync(file, "utf8")).join()).not.toMatch(/given-|é/);
    });

    test("a state folder outlives its run, and only jobs that name it share it", async () => {
      const t = jobUnderTest(create);
      const visit = async (run: string, stateDir: string) => {
        t.next("main", run);
        await t.run(`echo ${run} >>"$STATE/seen"; cat "$STATE/seen"`, { stateDir, env: { STATE: { stateDir: true } } });
        const seen = await t.executor.outputTail(t.job, 100);
        await t.executor.release(t.job);
        await t.runFiles.remove(run);
        return seen;
      };
      expect(await visit("a", "coder/../o/r#1")).toBe("a\n");
      expect(await visit("b", "coder/../o/r/1")).toBe("b\n");
      expect(await visit("c", "coder/../o/r#1")).toBe("a\nc\n");
    });
  });

  describe("steps", () => {
    test("steps share one log under their headings, and each knows its own end of it", async () => {
      const t = jobUnderTest(create, { step: "steps/setup" });
      await t.run("printf installed; echo warned >&2", { heading: "== setup" });
      const setup = t.job;
      await t.executor.release(setup);
      t.next("main");
      await t.launch("echo one; await go; echo two");
      t.follow();
      await t.printed("one");
      t.restart();
      t.open("go");
      await t.follow();
      t.next("steps/verify-1");
      await t.run('printf "ééé $T"; echo failed >&2', { heading: "== verify", secrets: [secret("T", TOKEN)] });
      await t.executor.release(t.job);
      await t.follow();

      expect(await t.log()).toBe("== setup\ninstalledone\ntwo\n== verify\nééé [REDACTED]");
      expect(t.live).toEqual({ stdout: await t.log(), stderr: "warned\nfailed\n" });
      expect(await t.executor.outputTail(t.job, 14)).toBe("é [REDACTED]\nfailed\n");
      expect(await t.executor.outputTail(setup, 1000)).toBe("installed\nwarned\n");
    });

    test("steps share the cap, and a step past it still has its last output", async () => {
      const t = jobUnderTest(create);
      await t.run("printf %060d 0", { maxLogBytes: 100 });
      for (const step of ["steps/verify-1", "steps/verify-2"]) {
        t.next(step);
        await t.run(`printf %060d 0; echo ${step}`, { maxLogBytes: 100 });
        expect(await t.executor.outputTail(t.job, 15)).toBe(`${step}\n`);
      }
      expect(await t.log()).toMatch(/^0{100}\n\[adispatch: the log has reached/);
      expect(t.types()).toEqual(["diagnostic.log_truncated"]);
    });

    test("the run's result is that of the worker's last go, also once it is scrubbed", async () => {
      const t = jobUnderTest(create);
      for (const step of ["main", "steps/work-2", "steps/work-10", "steps/verify-10"]) {
        t.next(step);
        await t.run(result({ message: `${step} ${TOKEN}` }), { secrets: [secret("T", TOKEN)] });
        await t.executor.release(t.job);
      }
      await t.runFiles.scrub(t.job.runId);
      const { content } = await t.runOutput.readDocument(t.job.runId, "result");
      expect(content.message).toBe("steps/work-10 [REDACTED]");
      for (const file of filesBelow(t.dataDir)) expect(readFileSync(file, "utf8")).not.toContain(TOKEN);
    });

    test.each([
      [1800000000, 1800000000000],
      ["2027-01-15T09:00:00+01:00", 1800000000000],
      ["2027-01-15T09:00:00", undefined],
      [1800000000000, undefined],
    ])("retry_at %j is a time or a warning", async (retry_at, retryAt) => {
      const t = jobUnderTest(create);
      await t.run(result({ retry_at }));
      const read = await t.executor.readResult(t.job);
      expect(read.result.retryAt).toBe(retryAt);
      expect(read.warning).toEqual(retryAt ? null : expect.stringMatching(/retry_at .* was ignored: use epoch/));
    });

    test("the latest usage gets through a flood of events while the job still runs", async () => {
      const t = jobUnderTest(create);
      await t.launch(`i=0; while [ $i -lt 9000 ]; do i=$((i + 1)); event '{"type":"usage","cost_usd":'$i}; done
        event '{"type":"status","message":"waiting"}'; await go`);
      t.follow();
      await eventually(() => expect(t.events).toContainEqual(event("usage", { cost_usd: 9000 })));
      expect(t.events.length).toBeLessThan(5100);
    });
  });

  describe("translated output", () => {
    test("lines of several MB are translated once, also if the daemon stops within one", async () => {
      const t = jobUnderTest(create);
      await t.launch(`long() { head -c $1 /dev/zero | tr '\\0' x | dd obs=65536 2>/dev/null; }
        echo first; long ${MIB}; echo aside >&2; await go; long ${2 * MIB}; echo; long ${9 * MIB}; echo; printf lâst`);
      t.follow({ translate: measure });
      await eventually(() => expect(t.live).toEqual({ stdout: "first:5\n", stderr: "aside:5\n" }));
      t.restart();
      t.open("go");
      await t.follow({ translate: measure });
      const leftOut = "[adispatch: a line of more than 8 MiB was left out]";
      expect(await t.log()).toBe(`first:5\nxxxxxxxxxxxx:${3 * MIB}\n${leftOut}\nlâst:4\n`);
      expect(t.events.map(({ payload }) => payload.length)).toEqual([5, 5, 3 * MIB, 4]);
    });

    test("events that were stored just before a crash are not stored again", async () => {
      const t = jobUnderTest(create);
      await t.launch("echo one; await go; echo three");
      t.follow({ translate: measure, events: (...stored) => new Promise(() => t.store(...stored)) });
      await eventually(() => expect(t.events).toHaveLength(1));
      t.restart();
      t.open("go");
      await t.follow({ translate: measure });
      expect(await t.log()).toBe("one:3\nthree:5\n");
      expect(t.events).toHaveLength(2);
    });

    test("a secret is hidden before a translation can clip it, and after one has decoded it", async () => {
      const t = jobUnderTest(create);
      await t.launch(`echo "$T"; echo "$T" | tr _ '!'; event '{"type":"status"}'`, { secrets: [secret("T", TOKEN)] });
      const translate = (line) => {
        const text = line.includes("!") ? line.replaceAll("!", "_") : line.slice(0, 10);
        return { text: `${text}\n`, events: [event("agent.tool", { text })] };
      };
      await t.follow({ translate });
      expect(await t.log()).toBe("[REDACTED]\n[REDACTED]\n@@ADISPATC\n");
      expect(t.events.map(({ payload }) => payload.text)).toEqual(["[REDACTED]", "[REDACTED]", "@@ADISPATC"]);
    });

    test("the cap counts the transcript, and no report is dropped past the event budget", async () => {
      const t = jobUnderTest(create);
      await t.launch("seq 6000", { maxLogBytes: 1000 });
      const translate = (line) => ({
        text: line === "6000" ? "done\n" : "",
        events: [event("agent.tool", {}), event("agent.report", {})],
      });
      await t.follow({ translate });
      expect(await t.log()).toBe("done\n");
      const count = (type) => t.types().filter((each) => each === type).length;
      expect(["agent.tool", "agent.report", "diagnostic.log_truncated"].map(count)).toEqual([5000, 6000, 0]);
    });
  });
}
