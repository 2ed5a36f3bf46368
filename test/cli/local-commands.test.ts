import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { expect, test } from "vitest";
import { declareCommands } from "../../src/cli/declare-commands.ts";
import { writeSample } from "../../src/cli/sample.ts";
import { startApi } from "../http/fakes.ts";
import { eventually } from "../support/eventually.ts";
import { scratchDir } from "../support/scratch.ts";
import { useCli } from "./harness.ts";

const cli = useCli();

test("every command's help has an example that the CLI accepts, and the manual lists the command", () => {
  const declare = () => {
    const program = new Command().option("--config-dir <dir>").exitOverride();
    declareCommands(program, () => () => {});
    return program;
  };
  const manual = readFileSync("docs/cli.md", "utf8");
  for (const command of declare().commands.flatMap((it) => [it, ...it.commands])) {
    let help = "";
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    const words = /Example:\n {2}adispatch (.*)/.exec(help)[1].match(/"[^"]*"|\S+/g);
    expect(words).toContain(command.name());
    declare().parse(words, { from: "user" });
    expect(manual).toMatch(new RegExp(`\`(\\w+ )?${command.name()}[ \`]`));
  }
});

test("--help and status load none of the daemon's libraries", () => {
  const { outputs } = cli.metafile;
  const loaded = (file) =>
    (outputs[file]?.imports ?? [])
      .filter(({ kind }) => kind === "import-statement")
      .flatMap(({ path }) => [path, ...loaded(path)]);
  const entries = Object.keys(outputs).filter((file) => /(entry|commands\/status)\.ts$/.test(outputs[file].entryPoint));
  const inputs = [...entries, ...entries.flatMap(loaded)].flatMap((file) => Object.keys(outputs[file]?.inputs ?? {}));
  const libraries = inputs.flatMap((file) => /node_modules\/([^/]+)/.exec(file)?.[1] ?? []);
  expect(entries).toHaveLength(2);
  expect(new Set(libraries)).toEqual(new Set(["commander"]));
});

test.each([
  [["statsu"], "Did you mean status?"],
  [["start", "--drain-timeout", "30"], "with its unit"],
  [
    ["runs", "--status", "crashed,bad"],
    "'--status <statuses>' argument 'crashed,bad' is invalid. It must be one or more of reserved,",
  ],
  [["runs", "--trigger", "cron"], "'--trigger <type>' argument 'cron' is invalid. Allowed choices are source,"],
  [["summary", "--since", "12"], "'--since <time>' argument '12' is invalid. It must be a duration"],
  [["run", "coder", "-p", "name"], "name=value"],
  [["cron", "next", "* * * * *", "--timezone", "Berlin"], "Berlin"],
])("%j is a usage error", async (args, message) => {
  expect(await cli.run(args)).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
});

test("init writes a valid project with runnable scripts, and a second init changes nothing", async () => {
  const cwd = scratchDir();
  const file = (name) => join(cwd, "adispatch", name);
  expect((await cli.run(["init", "--port", "9123"], { cwd })).code).toBe(0);
  expect(readFileSync(file(".gitignore"), "utf8")).toContain(".data");
  expect(statSync(file("scripts/greet.sh")).mode & 0o100).toBeTruthy();
  expect(await cli.run(["config", "validate"], { cwd })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("is valid"),
  });

  expect((await cli.run(["init", "--port", "9999"], { cwd })).stdout).toContain("nothing was written");
  expect(readFileSync(file("config.yaml"), "utf8")).toContain("  port: 9123\n");
});

test("the sample is found from the source too, and leaves a user's file alone", () => {
  const dir = scratchDir();
  writeFileSync(join(dir, "sources.yaml"), "mine");
  expect(writeSample(dir)).toEqual({ kept: ["sources.yaml"] });
  expect(readFileSync(join(dir, "sources.yaml"), "utf8")).toBe("mine");
  expect(existsSync(join(dir, "config.yaml"))).toBe(true);
});

test("config validate names the place of an error, wherever the directory is given", async () => {
  const dir = scratchDir();
  writeFileSync(join(dir, "config.yaml"), "server:\n  prot: 1\n");
  const results = await Promise.all([
    cli.run(["--config-dir", dir, "config", "validate"]),
    cli.run(["config", "validate", "--config-dir", dir]),
    cli.run(["config", "validate"], { env: { ADISPATCH_CONFIG_DIR: dir } }),
  ]);
  for (const result of results)
    expect(result).toMatchObject({ code: 1, stdout: expect.stringContaining("config.yaml:2: server.prot") });
});

test("cron next prints each slot's UTC instant first, whatever the host's zone", async () => {
  const args = [
    "cron",
    "next",
    "30 2 * * *",
    "--timezone",
    "Europe/Berlin",
    "--from",
    "2026-03-28T12:00:00Z",
    "--count",
    "2",
  ];
  const { stdout } = await cli.run(args, { env: { TZ: "Asia/Tokyo" } });
  expect(stdout.match(/^\S+/gm)).toEqual(["2026-03-29T01:30:00.000Z", "2026-03-30T00:30:00.000Z"]);
});

test("backup says when there is no database, and writes no file", async () => {
  const cwd = scratchDir();
  expect(await cli.run(["backup", "copy.db"], { cwd })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("database"),
  });
  expect(existsSync(join(cwd, "copy.db"))).toBe(false);
});

async function started(args = []) {
  const api = await startApi();
  const cwd = scratchDir();
  const daemon = cli.launch(["start", "--sample", ...args], { cwd, env: { DAEMON_URL: api.url } });
  await eventually(() => expect(daemon.stderr).toMatch(/listening.*\n/));
  const log = () =>
    daemon.stderr
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  return { api, cwd, daemon, log };
}

test("start writes the sample and suggests commands that find it", async () => {
  const { api, cwd, daemon, log } = await started(["--port", "0", "--config-dir", "my project"]);
  expect(existsSync(join(cwd, "my project/config.yaml"))).toBe(true);
  await eventually(() => expect(daemon.stdout).toBe("start 0\n"));
  const { url, next } = log().at(-1);
  expect(url).toBe(api.url);
  // A wrong suggestion must fail here, not call whatever listens on the default port.
  expect(next[0]).toMatch(/^node \S+ status --config-dir 'my project'$/);
  expect(JSON.parse(readFileSync(join(cwd, "my project/.data/daemon.json"), "utf8")).url).toBe(api.url);
  expect(execFileSync("sh", ["-c", `${next[0]} --help`], { cwd, encoding: "utf8" })).toContain("adispatch status");
  expect((await cli.run(["status", "--config-dir", "my project"], { cwd })).stdout).toContain(api.url);
});

test("--sample adds nothing to a directory that exists", async () => {
  const cwd = scratchDir();
  mkdirSync(join(cwd, "adispatch"));
  await cli.run(["start", "--sample"], { cwd, env: { REFUSAL: "config_invalid" } });
  expect(existsSync(join(cwd, "adispatch/config.yaml"))).toBe(false);
});

test.each(["SIGTERM", "SIGHUP"])("%s hands over and names the workers it leaves", async (signal) => {
  const { cwd, daemon, log } = await started();
  daemon.child.kill(signal);
  expect(await daemon.exited).toBe(0);
  expect(log()).toContainEqual(expect.objectContaining({ msg: "Left run-1 running (pid 4242).", pid: 4242 }));
  expect(existsSync(join(cwd, "adispatch/.data/daemon.json"))).toBe(false);
});

test("Ctrl-C drains, a later one cancels and a third exits; an echo of the same keypress does nothing", async () => {
  const { daemon } = await started(["--drain-timeout", "1h30m"]);
  const pressedAt = Date.now();
  await eventually(() => {
    if (!daemon.stdout.includes("cancel")) daemon.child.kill("SIGINT");
    expect(daemon.stdout).toContain("cancel");
  });
  const cancelledAt = Date.now();
  expect(cancelledAt - pressedAt).toBeGreaterThanOrEqual(999);

  await eventually(() => expect(Date.now() - cancelledAt).toBeGreaterThan(1100));
  daemon.child.kill("SIGINT");
  expect(await daemon.exited).toBe(1);
  expect(daemon.stdout).toBe("start undefined\ndrain 5400000 120000\ncancel 120000\n");
});

test("the daemon outlives the reader of its log", async () => {
  const { daemon } = await started();
  daemon.child.stderr.destroy();
  daemon.child.kill("SIGINT");
  await eventually(() => expect(daemon.stdout).toContain("drain"));
  daemon.child.kill("SIGTERM");
  expect(await daemon.exited).toBe(0);
});

test.each([
  ["config_invalid", 78],
  ["data_dir_locked", 78],
  ["schema_too_new", 78],
  ["database_unreadable", 78],
  ["port_in_use", 1],
])("start exits on %s with %i and gives the details", async (REFUSAL, code) => {
  const stderr = expect.stringContaining("config.yaml:3: server.prot");
  expect(await cli.run(["start"], { env: { REFUSAL } })).toMatchObject({ code, stderr });
});
