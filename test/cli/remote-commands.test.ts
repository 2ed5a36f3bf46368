import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findDaemon } from "../../src/cli/address.ts";
import { Refusal } from "../../src/domain/errors.ts";
import { aRun, dryRun, RUN_ID, startApi } from "../http/fakes.ts";
import { eventually } from "../support/eventually.ts";
import { scratchDir } from "../support/scratch.ts";
import { useCli } from "./harness.ts";

const cli = useCli();

async function remote() {
  const api = await startApi();
  const withUrl = (line) => [...line.split(" "), "--url", api.url];
  return { api, run: (line) => cli.run(withUrl(line)), launch: (line) => cli.launch(withUrl(line)) };
}

test.each([
  ["status", /^State +running\n[^]*1 retry block: .* blocks/, "status", []],
  ["pause", /^Paused/, "pause", []],
  ["resume", /^Resumed/, "resume", []],
  ["cancel-all --reason oops", /^Cancelling 1 run/, "cancelAll", ["oops"]],
  ["config reload", /workflows added: greet/, "reloadConfig", []],
  ["workflows", /coder +source issues +enabled +1\/2/, "workflows", []],
  ["workflow dry-run coder", /issues:7 +Add a login form +0 +backoff +waits 30s/, "dryRun", ["coder"]],
  ["view board --refresh", /Add a login form +\?/, "viewItems", ["board", { refresh: true }]],
  ["run coder #7 -p a=b=c", /^Started run-/, "start", ["coder", { item: "#7", parameters: { a: "b=c" } }]],
  ["override coder", /^coder: enabled/, "workflow", ["coder"]],
  ["override coder --disable", /^coder: /, "overrideWorkflow", ["coder", { enabled: false }]],
  ["cancel 3fa", /^Cancelling run-/, "cancel", [RUN_ID, null]],
  ["recover 3fa8 --assume-gone", /^Recovering run-/, "retryRecovery", [RUN_ID, true]],
  ["unblock 3", /^Cleared block 3/, "clearBlock", [3, "cli"]],
  ["retry 12", /^Retrying action 12/, "retryAction", [12]],
  ["skip 12", /^Skipped action 12/, "skipAction", [12]],
])("%s tells the daemon and prints the result", async (line, output, method, args) => {
  const { api, run } = await remote();
  expect(await run(line)).toMatchObject({ code: 0, stdout: expect.stringMatching(output) });
  expect(api.daemon[method].mock.calls).toEqual([args]);
});

test.each([
  ["runs", /3fa85f64 +coder +issues:7 +success +\d+d ago +1m 30s +Done/],
  ["show run-2026", /Status +success[^]*announce +failed +3 +exited with 1[^]*End of stdout\n {2}hello/],
  ["blocks", /3 +coder +issues:7 .*3 technical failures/],
  ["actions", /12 +3fa85f64 .*on_success announce/],
  ["view", /board +Board +issues/],
])("%s prints for people, or JSON", async (line, output) => {
  const { run } = await remote();
  const [plain, json] = await Promise.all([run(line), run(`${line} --json`)]);
  expect(plain.stdout).toMatch(output);
  expect(JSON.parse(json.stdout)).toBeTypeOf("object");
});

test("an id that fits several runs, or none, cancels nothing", async () => {
  const { api, run } = await remote();
  api.state.runs.unshift(aRun({ id: "run-20260502T100000000Z-3fa00000" }));
  expect(await run("cancel 3fa")).toMatchObject({ code: 1, stderr: expect.stringContaining("fits several runs") });
  expect(await run("cancel ffff")).toMatchObject({ code: 1, stderr: expect.stringContaining("No run's id") });
  expect(api.daemon.cancel).not.toHaveBeenCalled();
  await run("cancel 3fa8");
  expect(api.daemon.cancel).toHaveBeenCalledWith(RUN_ID, null);
});

test("a misspelled workflow is named, and one that is gone from the config still lists its runs", async () => {
  const { api, run } = await remote();
  api.state.runs.push(aRun({ workflowId: "retired" }));
  api.history.activeBlocks.mockResolvedValue([]);
  const refusal = { code: 1, stdout: "", stderr: 'error: There is no workflow "codr". Did you mean "coder"?\n' };
  for (const line of ["runs -w codr", "runs -w retired,codr", "blocks -w codr"])
    expect(await run(line)).toEqual(refusal);
  expect(await run("runs -w retired --status completed,crashed")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("retired"),
  });
  expect(api.history.runs).toHaveBeenLastCalledWith(expect.objectContaining({ statuses: ["completed", "crashed"] }));
  expect((await run("runs --offset 5")).stdout).toBe("No runs past the first 2.\n");
});

test("logs puts events into words unless --raw is given, and keeps a last line that was cut off", async () => {
  const { api, run } = await remote();
  api.state.stdout = `${'é\n@@ADISPATCH_EVENT {"type":"progress","value":40}\n'.repeat(10_000)}@@ADIS`;
  const words = `${"é\n[progress] 40%\n".repeat(10_000)}@@ADIS`;
  const printed = await Promise.all(["", " --follow", " --raw"].map((flag) => run(`logs 3fa8${flag}`)));
  expect(printed.map(({ stdout }) => stdout)).toEqual([words, words, api.state.stdout]);
});

test("a log that breaks off is not taken for the whole of it", async () => {
  const { api, run } = await remote();
  api.state.stdout = "x".repeat(3_000_000);
  api.runOutput.readLog
    .mockImplementationOnce(api.runOutput.readLog.getMockImplementation())
    .mockRejectedValueOnce(new Error("unreadable"));
  const { code, stderr } = await run("logs 3fa8");
  expect([code, stderr]).toEqual([3, expect.stringContaining("Cannot reach the daemon")]);
});

test("logs gives every byte of a long log, each stream on its own", async () => {
  const { api, run } = await remote();
  Object.assign(api.state, { stdout: "\x1b[1m0123456789\r\n".repeat(200_000), stderr: "oops\n" });
  const { stdout, stderr } = await run("logs 3fa8");
  expect([stdout === api.state.stdout, stderr]).toEqual([true, "oops\n"]);
  expect((await run("logs 3fa8 --stream stderr --tail 3")).stdout).toBe("ps\n");
});

test.each([
  ["success", 0],
  ["failure", 1],
])("run --follow prints the output to its end and exits on %s with %i", async (businessResult, code) => {
  const { api, launch } = await remote();
  api.state.runs = [aRun({ status: "running", active: true })];
  const following = launch("run coder 7 --follow");
  await eventually(() => expect(following.stdout).toBe("hello\n"));
  Object.assign(api.state, { stdout: "hello\nbye\n", runs: [aRun({ businessResult })] });
  expect(await following.exited).toBe(code);
  expect(following).toMatchObject({
    stdout: "hello\nbye\n",
    stderr: expect.stringContaining(`Ended: ${businessResult}`),
  });
});

test("drain --wait says what it waits for, and ends when the daemon has stopped", async () => {
  const { api, run, launch } = await remote();
  expect((await run("drain --timeout 1ms")).code).toBe(4);
  const waiting = launch("drain --wait");
  await eventually(() => expect(waiting.stderr).toBe("Still active: 1 run of coder\n"));
  await api.close();
  expect(await waiting.exited).toBe(0);
});

test("config reload reaches the daemon while the config is broken, and prints the errors", async () => {
  const api = await startApi();
  const dir = scratchDir();
  writeFileSync(join(dir, "config.yaml"), `scheduler: {"oops\nserver:\n  port: ${api.port}\n`);
  expect(await findDaemon({ configDir: dir, dataDir: dir })).toBe(api.url);

  const errors = [{ file: "config.yaml", line: 1, path: "scheduler", message: "Missing closing quote" }];
  api.daemon.reloadConfig.mockRejectedValue(new Refusal("config_invalid", "Not loaded.", { errors }));
  expect(await cli.run(["config", "reload", "--config-dir", dir])).toMatchObject({
    code: 1,
    stderr: "error: Not loaded.\nconfig.yaml:1: scheduler: Missing closing quote\n",
  });
});

test("without a daemon, commands exit 3, and a dry run goes local unless --url was given", async () => {
  const { api, run } = await remote();
  await api.close();
  expect(await run("status")).toMatchObject({ code: 3, stderr: expect.stringContaining(api.url) });
  expect((await run("workflow dry-run coder")).code).toBe(3);

  const dir = scratchDir();
  writeFileSync(join(dir, "config.yml"), `server: { port: ${api.port} }\n`);
  const env = { ADISPATCH_CONFIG_DIR: dir, LOCAL_PLAN: JSON.stringify(dryRun("no access")) };
  expect(await cli.run(["workflow", "dry-run", "coder"], { env })).toEqual({
    code: 1,
    stdout: expect.stringMatching(/Error +no access/),
    stderr: expect.stringContaining("local dry run"),
  });
});
