// Has systemd and a plist parser read what `service install` writes. Nothing is installed or started.
import { execFileSync, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { expect } from "vitest";
import { test } from "../support/e2e.ts";
import { entry } from "../support/project.ts";

async function install(project, ...flags) {
  project.configDir = join(project.dir, `100% "odd" $HOME <é&> \\x`);
  project.write({ "config.yaml": "" });
  const envFile = join(project.dir, "my secrets.env");
  writeFileSync(envFile, "");
  const { stdout, stderr } = await project.cli(
    "service",
    "install",
    "--json",
    "--unit-dir",
    project.dir,
    "--env-file",
    envFile,
    ...flags,
  );
  expect(stderr).toBe("");
  return { envFile, file: JSON.parse(stdout).file };
}

test.for(["system", "user"])("systemd reads the %s unit as it is meant", async (scope, { project }) => {
  const account = scope === "system" ? ["--user", userInfo().username] : [];
  const { file, envFile } = await install(project, "--manager", "systemd", "--scope", scope, ...account);
  const verify = (env) =>
    spawnSync("systemd-analyze", [`--${scope}`, "verify", "--man=no", file], {
      encoding: "utf8",
      env: { ...project.env, XDG_RUNTIME_DIR: project.dir, ...env },
    });
  const { error, status, stderr } = verify({});
  expect([error, status, stderr.split("\n").filter((line) => line.includes("adispatch"))]).toEqual([undefined, 0, []]);

  // At this level it prints the unit as it has understood it.
  const understood = verify({ SYSTEMD_LOG_LEVEL: "debug" }).stdout;
  for (const setting of [
    "KillMode: process",
    "OOMPolicy: continue",
    `WorkingDirectory: ${project.configDir}\n`,
    `EnvironmentFile: ${envFile}\n`,
  ]) {
    expect(understood).toContain(setting);
  }
  // It quotes for a shell, and turns $$ into $ only when it runs the command.
  const commandLine = /Command Line: (.* start)$/m.exec(understood)[1];
  const words = execFileSync("sh", ["-c", `printf '%s\\n' ${commandLine}`], { encoding: "utf8" });
  expect(words.replaceAll("$$", "$").trimEnd().split("\n")).toEqual([process.execPath, ...project.args("start")]);
});

test("the launchd job is a valid property list that leaves workers alone", async ({ project }) => {
  const { file, envFile } = await install(project, "--manager", "launchd", "--scope", "user");
  const toJson = "import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], 'rb'))))";
  expect(JSON.parse(execFileSync("python3", ["-c", toJson, file], { encoding: "utf8" }))).toMatchObject({
    Label: "adispatch",
    ProgramArguments: [process.execPath, `--env-file=${envFile}`, entry(), ...project.args("start").slice(1)],
    AbandonProcessGroup: true,
    KeepAlive: { SuccessfulExit: false },
  });
});
