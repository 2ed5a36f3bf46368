import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { freePort } from "../support/free-port.ts";
import { build, is, taking, test } from "./on-github.ts";
import { comment, sh, workflows } from "./workshop.ts";

async function doctor(project, ...flags) {
  const { code, stdout } = await project.cli("doctor", "--json", ...flags);
  const { findings } = JSON.parse(stdout);
  // How full the disk is depends on the machine.
  const faults = findings.filter(({ level, subject }) => level !== "ok" && subject !== "disk");
  for (const { fix } of faults) expect(fix).toMatch(/\w/);
  return { code, findings, faults: faults.map(({ level, subject, message }) => `${level} ${subject}: ${message}`) };
}

const onRepo = (repository, identity, more = {}) => ({ type: "github", owner: "acme", repository, identity, ...more });
const agent = (name, more = {}) => ({ execute: { agent: { name, prompt: "Work." }, ...more } });

test("a sound set-up passes, with its secrets in an env file, and no token stays valid", async ({ site, project }) => {
  site.app.addIssue({ labels: ["ToDo"] });
  const execute = { ...sh("true"), secrets: { GH_TOKEN: { identity: "writer" }, KEY: { env: "MY_KEY" } } };
  project.write({
    "config.yaml": { server: { port: await freePort() } },
    "identities.yaml": { identities: { reader: site.reader.identity(), writer: site.writer.identity() } },
    "sources.yaml": { sources: { app: onRepo("app", "reader") } },
    "bin/claude": "#!/bin/sh\n",
    ...workflows({ build: build({ execute, on_error: [] }), think: agent("claude") }),
  });
  project.env.PATH = `${project.path("bin")}:${project.env.PATH}`;
  writeFileSync(join(project.dir, "secrets.env"), "MY_KEY=hunter2\n");

  const { code, findings, faults } = await doctor(project, "--env-file", "secrets.env");
  expect([code, faults]).toEqual([0, []]);
  expect(findings.map(({ subject }) => subject)).toEqual(
    expect.arrayContaining(["port", "disk", "clock", "secret GH_TOKEN", "secret KEY", "identity writer", "source app"]),
  );
  expect(JSON.stringify(findings)).not.toContain("hunter2");
  // The one that is left is the command's own, which it has shown to nobody.
  expect(site.writer.tokens.filter(({ revoked }) => !revoked)).toHaveLength(1);
});

test("each fault that validation cannot see is found, with its fix", async ({ site, project }) => {
  const { github, app } = site;
  const squatter = createServer().listen(0, "127.0.0.1");
  await once(squatter, "listening");
  onTestFinished(() => void squatter.close());
  app.addIssue({ labels: ["ready"] });
  app.setRole("guest", "read");
  github.addBoard("acme", 1, { Status: ["Todo", "Done"] });
  site.writer.permissions.issues = "read";
  const board = { number: 1, fields: { Status: "single_select", Size: "number" } };
  Object.assign(project.env, { GUEST: github.addToken("guest"), PATH: `${project.path("bin")}:${project.env.PATH}` });
  project.write({
    "config.yaml": {
      server: { port: squatter.address().port },
      notifications: { channels: [{ type: "webhook", url_env: "ALERTS" }] },
    },
    "identities.yaml": {
      identities: {
        reader: site.reader.identity(),
        writer: site.writer.identity(),
        guest: { type: "github_token", token_env: "GUEST" },
      },
    },
    "sources.yaml": {
      sources: {
        app: onRepo("app", "reader", { project: board }),
        vault: onRepo("vault", "reader"),
        notes: { type: "files", path: "notes" },
      },
    },
    "bin/codex": "#!/bin/sh\nexit 1",
    "crlf.sh": "#!/bin/sh\r\n",
    ...workflows({
      a: taking(
        "raedy",
        { identity: "writer", on_success: [comment("Hi"), { ...comment("Ho"), identity: "guest" }] },
        is("project.Status", "Doing"),
      ),
      b: { trigger: { type: "source", source: "vault" }, execute: { type: "shell", command: "./crlf.sh" } },
      c: { ...agent("codex"), trigger: { type: "source", source: "notes" } },
      off: { enabled: false, execute: { type: "shell", command: "not-installed" } },
    }),
  });
  github.clock = { now: () => Date.now() + 300_000 };

  const { code, faults } = await doctor(project);
  expect(code).toBe(1);
  expect(faults.filter((fault) => !fault.startsWith("warning config") && !fault.includes("clock"))).toEqual(
    [
      /^problem port: .*in use/,
      /^problem workflow b: .*CRLF/,
      /^problem workflow c: codex has no login/,
      /^problem secret ALERTS: .*not set/,
      /^problem identity writer: .*lacks issues: write/,
      /^problem identity guest: It cannot write to acme\/app/,
      /^warning source app: .*no label "raedy". Did you mean "ready"/,
      /^problem source app: .*"Status" has no value "Doing"/,
      /^problem source app: .*no field "Size"/,
      /^problem identity reader: .*404 .*acme\/vault/,
      /^problem source notes: /,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(faults.filter((fault) => fault.includes("clock"))).toEqual([
    expect.stringMatching(/^warning clock: It is about 5 min off/),
  ]);
});
