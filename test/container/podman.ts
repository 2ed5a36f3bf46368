// Real Podman with a storage of its own, and images made from the machine's static busybox, so that nothing is pulled.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { createContainers } from "../../src/adapters/container/executor.ts";
import { createShell } from "../../src/adapters/shell/shell.ts";
import { silentLogger as logger } from "../../src/domain/ports/logger.ts";

export const IMAGE = "localhost/busybox";
/** Has only /busybox, and its own command prints "own command". */
export const BARE_IMAGE = "localhost/bare";

const BUSYBOX = "/usr/bin/busybox";

/**
 * The `podman` on PATH. crun refuses mixed cgroup versions, and the default limits are above what a nested machine
 * allows. Files in $HOME steer it: `engine-down` makes every call fail, and `crash` ("CALL N before|during PID")
 * kills the daemon PID at the Nth such call, which then dies with it, or goes on slowly without it.
 */
const shim = (dir: string, podman: string) => `#!/bin/sh
[ -e "$HOME/engine-down" ] && { echo "Error: unable to connect to Podman socket" >&2; exit 125; }
if [ -d "$HOME" ]; then echo "$1" >>"$HOME/engine-calls"; printf '%s\\n' "$*" >>"$HOME/engine-argv"; fi
if [ -e "$HOME/crash" ] && read -r call n when pid <"$HOME/crash" && [ $(grep -cx $call "$HOME/engine-calls") = $n ]; then
  rm "$HOME/crash"; sleep 0.1; kill -s KILL $pid
  [ $when = before ] && exit 125
  exec >/dev/null 2>&1; sleep 1
fi
case $1 in
  create | run) verb=$1; shift; set -- $verb --ulimit nofile=1024:1024 --ulimit nproc=1024:1024 "$@" ;;
  pull) echo "Error: no registry is reachable" >&2; exit 125 ;;
esac
exec ${podman} --root ${dir}/root --runroot ${dir}/run --tmpdir ${dir}/tmp --runtime runc --events-backend file "$@"
`;

/** For all tests of a file. Their containers need `network: none`. */
export function realPodman() {
  const dir = fs.mkdtempSync(join(tmpdir(), "adispatch-podman-"));
  const env = { PATH: `${dir}/bin:${process.env.PATH}`, HOME: "/nonexistent" };
  const podman = (...args: string[]) => execFileSync("podman", args, { env, cwd: dir, encoding: "utf8" });

  function importImage(name: string, fill: (root: string) => void, ...flags: string[]) {
    const root = fs.mkdtempSync(join(dir, "image-"));
    fs.chmodSync(root, 0o755);
    fill(root);
    execFileSync("tar", ["-C", root, "-cf", `${root}.tar`, "."]);
    podman("import", "--quiet", ...flags, `${root}.tar`, name);
  }

  beforeAll(() => {
    const installed = execFileSync("sh", ["-c", "command -v podman"], { encoding: "utf8" }).trim();
    fs.mkdirSync(join(dir, "bin"));
    fs.writeFileSync(join(dir, "bin/podman"), shim(dir, installed), { mode: 0o755 });
    importImage(IMAGE, (root) => {
      for (const folder of ["bin", "tmp"]) fs.mkdirSync(join(root, folder));
      fs.copyFileSync(BUSYBOX, join(root, "bin/busybox"));
      const applets = execFileSync(BUSYBOX, ["--list"], { encoding: "utf8" }).trim().split("\n");
      for (const name of applets) if (name !== "busybox") fs.symlinkSync("busybox", join(root, "bin", name));
    });
    const own = ["--change", 'ENTRYPOINT ["/busybox"]', "--change", 'CMD ["echo", "own command"]'];
    importImage(BARE_IMAGE, (root) => fs.copyFileSync(BUSYBOX, join(root, "busybox")), ...own);
  }, 60_000);

  afterAll(() => {
    podman("rm", "--all", "--force", "--time", "0");
    fs.rmSync(dir, { recursive: true, force: true, maxRetries: 10 });
  }, 60_000);

  const defaults = {
    engine: "podman",
    image: IMAGE,
    pull: "never",
    mounts: [{ inWorkspace: true, source: ".", target: "/work", readOnly: false }],
    workspaceTarget: "/work",
    workdir: "/work",
    memoryBytes: null,
    cpus: null,
    pids: 4096,
    user: null,
    network: "none",
  } as const;

  return {
    env,
    podman,
    containersOf: (runId: string) =>
      podman("ps", "--all", "--format", "{{.Names}}", "--filter", `label=adispatch.run=${runId}`)
        .split("\n")
        .slice(0, -1),
    /** For `jobUnderTest`. */
    executorWith:
      (settings = {}) =>
      (deps) => ({
        ...createShell({ ...deps, env, logger }),
        executor: createContainers({ ...deps, env, logger })({ ...defaults, ...settings }),
      }),
  };
}
