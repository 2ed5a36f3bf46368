import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { agents } from "../../src/adapters/agents/agents.ts";
import { createShell } from "../../src/adapters/shell/shell.ts";
import { silentLogger as logger } from "../../src/domain/ports/logger.ts";
import { readLines, requestFor, streamFile } from "../agents/support.ts";
import type { ModelScript } from "../support/model-server.ts";
import { MADE_UP_KEY, offlineAgents } from "../support/real-agents.ts";

export const PRIVATE = "text-outside-the-workspace";

export function write(path: string, content: string | object) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
}

/** An adapter's command, run by the real executor against the real CLI. */
export async function agentUnderTest(name: "claude" | "codex", options = {}) {
  const offline = await offlineAgents(options);
  const { root, model } = offline;
  const [workspace, outside] = [join(root, "workspace"), join(root, "outside.txt")];
  write(join(workspace, "readme.txt"), "text inside\n");
  write(outside, `${PRIVATE}\n`);
  symlinkSync(outside, join(workspace, "link.txt"));
  execFileSync("git", ["init", "-q"], { cwd: workspace });
  const { executor } = createShell({ dataDir: join(root, "data"), env: offline.env, knownSecrets: () => [], logger });
  const jobs = [];
  onTestFinished(async () => {
    for (const job of jobs) await executor.stop(job, "SIGKILL");
    offline.close();
  });

  /** With RECORD_AGENT_STREAMS=1, `scene` names the file in test/agents/streams that gets the CLI's output. */
  async function run(
    script: ModelScript,
    { scene = "", prompt = "Do the task.", login = agents[name].loginVariables[0], env = {}, ...changes } = {},
  ) {
    model.play(script);
    const command = agents[name].command(requestFor(name, { variables: [login], ...changes }));
    const plan = {
      ...command,
      env: { ...env, ...command.env },
      files: { ...command.files, "bin/own-tool": "#!/bin/sh\necho own tool ran" },
      stdin: prompt,
      stateDir: "item",
      secrets: login ? [{ name: login, value: MADE_UP_KEY, delivery: "env", expiresAt: null, mintedBy: null }] : [],
      context: {},
      workspace: { path: workspace, ifMissing: "fail" },
      maxLogBytes: 1e7,
    };
    const job = { runId: `run-${jobs.length}`, step: "main" };
    jobs.push(job);
    const { signal } = new AbortController();
    const lines: string[] = [];
    const translate = (line) => (lines.push(line), { text: "", events: [] });
    await executor.launch(job, async () => plan, signal);
    const exit = await executor.follow(
      job,
      { cursor: { stdout: 0, stderr: 0 }, translate, output() {}, async events() {} },
      signal,
    );
    if (scene && process.env.RECORD_AGENT_STREAMS) {
      const neutral = `${lines.join("\n")}\n`.replaceAll(root, "").replaceAll(root.replaceAll("/", "-"), "");
      writeFileSync(streamFile(name, scene), neutral);
    }
    const requests = [...model.requests];
    return {
      ...readLines(name, lines),
      code: exit.code,
      requests,
      sent: JSON.stringify(requests.map(({ body }) => body)),
    };
  }
  return { run, root, workspace, outside, home: offline.env.HOME };
}
