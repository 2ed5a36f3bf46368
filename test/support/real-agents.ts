// The real agent CLIs, cut off from the network and from this machine's settings, in front of a scripted model.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { startModelServer } from "./model-server.ts";

const CLI_VERSIONS = { "@anthropic-ai/claude-code": "2.1.358", "@openai/codex": "0.177.4" };
export const MADE_UP_KEY = "sk-made-up-for-tests-0123456789";
const PORT = 8099;
const RELAY = fileURLToPath(new URL("model-server-relay.mjs", import.meta.url));

/** Gives the folder with the two programs. The install is kept for the next test run. */
export function installAgentClis(): string {
  const dir = join(tmpdir(), `adispatch-agent-clis-${Object.values(CLI_VERSIONS).join("-")}`);
  if (!existsSync(dir)) {
    const draft = mkdtempSync(`${dir}.`);
    writeFileSync(join(draft, "package.json"), JSON.stringify({ dependencies: CLI_VERSIONS }));
    execFileSync("npm", ["install", "--no-audit", "--no-fund"], { cwd: draft, stdio: "pipe" });
    try {
      renameSync(draft, dir);
    } catch {
      // Another test file was quicker.
      rmSync(draft, { recursive: true });
    }
  }
  return join(dir, "node_modules", ".bin");
}

/**
 * `env.PATH` finds a `claude` and a `codex` that each run the real one in a network namespace of its own, with only
 * loopback and, on it, the model server. So a daemon that is given `env` may itself run outside the namespace.
 * `confined` takes away what a container would: capabilities and new namespaces.
 */
export async function offlineAgents({ confined = false } = {}) {
  const installed = installAgentClis();
  // Not in /tmp, which codex treats specially: it is writable in its sandbox, and refused as a home.
  const root = mkdtempSync("/var/tmp/adispatch-agents-");
  const [bin, home, own, socket] = ["bin", "home", "sockets", "model.sock"].map((name) => join(root, name));
  for (const dir of [bin, home, own]) mkdirSync(dir, 0o700);
  const model = await startModelServer(socket);

  const url = `http://127.0.0.1:${PORT}`;
  const launchers = {
    // Running copies of claude find each other through sockets in these folders.
    claude: `/usr/bin/env XDG_RUNTIME_DIR='${own}' CLAUDE_CODE_TMPDIR='${own}' ANTHROPIC_BASE_URL=${url} '${installed}/claude'`,
    codex: `'${installed}/codex' -c 'openai_base_url="${url}/v1"'`,
  };
  const enter = `unshare --net --mount${process.getuid?.() === 0 && !confined ? "" : " --map-root-user"}`;
  // The limit is that of the new user namespace alone.
  const confine = "echo 0 >/proc/sys/user/max_user_namespaces; exec setpriv --bounding-set=-all --inh-caps=-all";
  for (const [name, launcher] of Object.entries(launchers)) {
    const script = `#!/bin/sh
set -e
[ "$1" = inside ] || exec ${enter} "$0" inside "$@"
shift
PATH=$PATH:/usr/sbin:/sbin ip link set lo up
for managed in /etc/claude-code /etc/codex; do [ ! -d $managed ] || mount -t tmpfs none $managed; done
${confined ? confine : "exec"} '${process.execPath}' '${RELAY}' '${socket}' ${PORT} ${launcher} "$@"
`;
    writeFileSync(join(bin, name), script, { mode: 0o755 });
  }
  return {
    root,
    model,
    env: { PATH: `${bin}:${dirname(process.execPath)}:/usr/bin:/bin`, HOME: home },
    close() {
      model.close();
      rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
