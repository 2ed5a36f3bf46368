import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { jobUnderTest, secret, TOKEN } from "../support/executor-suite.ts";
import { create } from "./support.ts";

const ROUNDS = 600;

test("daemons killed while they launch and follow a job leave one run of it, with every byte and event once", async () => {
  const t = jobUnderTest(create);
  const [daemon, journal] = [join(t.root, "daemon.mjs"), join(t.root, "journal")];
  const entryPoints = [join(import.meta.dirname, "killable-daemon.ts")];
  buildSync({ entryPoints, outfile: daemon, bundle: true, platform: "node", format: "esm" });
  writeFileSync(journal, "");
  const script = `echo once >>count; n=0; while [ $((n += 1)) -le ${ROUNDS} ]; do
    printf '%s %020000d\\n' "$T" $n; event "{\\"type\\":\\"n\\",\\"n\\":$n}"; echo $n >&2; done; await go; exit 42`;
  const plan = t.plan(script, { secrets: [secret("T", TOKEN)] });

  for (let life = 0; life < 12; life++) {
    const child = spawn(process.execPath, [daemon, JSON.stringify({ dataDir: t.dataDir, job: t.job, plan, journal })]);
    await once(child.stdout, "data");
    await sleep(life * 2 * (1 + Math.random()));
    child.kill("SIGKILL");
    expect(await once(child, "exit")).toEqual([null, "SIGKILL"]);
  }
  const batches = readFileSync(journal, "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  t.cursor = batches.at(-1)?.cursor ?? t.cursor;
  t.open("go");
  expect(await t.run("", plan)).toMatchObject({ kind: "exited", code: 42 });

  const rounds = Array.from({ length: ROUNDS }, (_, index) => index + 1);
  const printed = (n) => `[REDACTED] ${String(n).padStart(20_000, "0")}\n@@ADISPATCH_EVENT {"type":"n","n":${n}}\n`;
  expect(readFileSync(join(t.workspace, "count"), "utf8")).toBe("once\n");
  expect([...batches.flatMap(({ numbers }) => numbers), ...t.events.map(({ payload }) => payload.n)]).toEqual(rounds);
  expect((await t.log()) === rounds.map(printed).join("")).toBe(true);
  expect(await t.log("stderr")).toBe(`${rounds.join("\n")}\n`);
});
