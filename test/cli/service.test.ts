import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { notes } from "../e2e/workshop.ts";
import { test } from "../support/e2e.ts";

/** The PATH holds only stand-ins that note their calls, so no test can reach the machine's service manager. */
function machine(project) {
  const tool = (name, rest = "") => ({ [`bin/${name}`]: `#!/bin/sh\necho "${name} $*" >>"$HOME/calls"\n${rest}` });
  project.write({
    ...tool("systemctl", 'case "$*" in *show*) printf "MainPID=42\\nActiveState=active\\n";; esac'),
    ...tool("useradd"),
    ...tool("install"),
    "bin/id": "#!/bin/sh\nexit 1",
  });
  project.env.PATH = project.path("bin");
  const units = join(project.dir, "units");
  const service = (verb, ...flags) =>
    project.cli("service", verb, "--manager", "systemd", "--unit-dir", units, ...flags);
  return { service, units, file: join(units, "adispatch.service"), calls: () => notes(project, "calls") };
}

test("a service is installed, started, asked about and removed, and a dry run does none of it", async ({ project }) => {
  const { service, file, calls } = machine(project);
  mkdirSync(project.dataDir);
  const own = (verb, ...flags) => service(verb, "--scope", "user", ...flags);
  const dryRun = await own("install", "--now", "--dry-run", "--drain-timeout", "1h");
  expect(dryRun.stdout).toMatch(/"start" "--drain-timeout" "1h"\n[^]*KillMode=process/);
  expect([existsSync(file), calls()]).toEqual([false, []]);

  await own("install", "--now", "--drain-timeout", "1h");
  expect(readFileSync(file, "utf8")).toBe(dryRun.stdout);
  expect(await own("status")).toMatchObject({ code: 0, stdout: expect.stringContaining("active, pid 42") });
  await own("uninstall", "--dry-run");
  await own("uninstall");
  expect(await own("status")).toMatchObject({ code: 3, stdout: expect.stringContaining("not installed") });
  expect(calls().map((call) => call.replace("systemctl --user ", ""))).toEqual([
    "daemon-reload",
    `enable ${file}`,
    "restart adispatch.service",
    expect.stringMatching(/^show/),
    "disable --now adispatch.service",
    "daemon-reload",
  ]);
});

test("a system service never runs as root by default, and another program's unit is left alone", async ({
  project,
}) => {
  const { service, units, file, calls } = machine(project);
  const system = (verb, ...flags) => service(verb, "--scope", "system", ...flags);
  expect(await system("install")).toMatchObject({ code: 2, stderr: expect.stringContaining("--user NAME") });
  expect((await system("install", "--user", "agents")).stderr).toContain("--create-user");
  await system("install", "--user", "agents", "--create-user");
  expect(readFileSync(file, "utf8")).toContain("\nUser=agents\n");
  expect(calls()).toEqual([
    expect.stringMatching(/^useradd .* agents$/),
    `install -d -m 700 -o agents ${project.dataDir}`,
  ]);

  writeFileSync(join(units, "other.service"), "[Service]");
  expect((await system("uninstall", "--name", "other")).stderr).toContain("was not written by this command");
});
