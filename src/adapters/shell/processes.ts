import { execFile, execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { promisify } from "node:util";
import { codeOf } from "../shared/local-files.ts";

/** A pid alone may have been given to another process since. */
export interface ProcessIdentity {
  pid: number;
  startTime: string;
  boot: string;
}

/** What differs between operating systems. */
export interface ProcessTable {
  /** Shell code that sets `$started` to what `startTime` gives for the shell itself. */
  readOwnStartTime: string;
  /** Whether `startTime` is cheap, and whether `fs.watch` reports writes to files that stay open. */
  isLinux: boolean;
  boot(): string;
  /** `null` if there is no such process, or only its zombie. */
  startTime(pid: number): string | null;
  /** The command lines of a group's living members. */
  members(group: number): Promise<string[]>;
}

const isGone = (error: unknown) => codeOf(error) === "ENOENT" || codeOf(error) === "ESRCH";
/** The fields from the third on; the second is a name that may hold anything. */
const statFields = (stat: string) => stat.slice(stat.lastIndexOf(")") + 2).split(" ");
let bootId: string | undefined;

export const procTable: ProcessTable = {
  readOwnStartTime: "field() { started=${20}; }; read -r line </proc/$$/stat; field ${line##*) }",
  isLinux: true,
  boot: () => (bootId ??= readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()),
  startTime(pid) {
    try {
      const fields = statFields(readFileSync(`/proc/${pid}/stat`, "utf8"));
      return fields[0] === "Z" ? null : (fields[19] ?? null);
    } catch (error) {
      if (isGone(error)) return null;
      throw error;
    }
  },
  async members(group) {
    const read = (pid: string, name: string) => readFile(`/proc/${pid}/${name}`, "utf8").catch(() => "");
    const found = [];
    for (const pid of (await readdir("/proc")).filter((name) => /^\d+$/.test(name))) {
      const [state, , pgid] = statFields(await read(pid, "stat"));
      if (Number(pgid) === group && state !== "Z") found.push(await read(pid, "cmdline"));
    }
    return found;
  },
};

// The start time is printed in local time and language, which must not differ between daemons.
const PS_OPTIONS = {
  encoding: "utf8",
  env: { PATH: "/usr/bin:/bin", TZ: "UTC", LC_ALL: "C" },
  maxBuffer: 2 ** 28,
} as const;

export const psTable: ProcessTable = {
  readOwnStartTime: "started=$(echo $(TZ=UTC LC_ALL=C ps -o lstart= -p $$))",
  isLinux: false,
  boot: () => (bootId ??= execFileSync("/usr/sbin/sysctl", ["-n", "kern.bootsessionuuid"], PS_OPTIONS).trim()),
  startTime(pid) {
    const { error, stdout } = spawnSync("ps", ["-o", "stat=", "-o", "lstart=", "-p", String(pid)], PS_OPTIONS);
    if (error) throw error;
    const [state, ...time] = stdout.trim().split(/\s+/);
    return !state || state.startsWith("Z") ? null : time.join(" ");
  },
  async members(group) {
    const { stdout } = await promisify(execFile)(
      "ps",
      ["-Aww", "-o", "pgid=", "-o", "stat=", "-o", "args="],
      PS_OPTIONS,
    );
    return stdout.split("\n").filter((line) => new RegExp(`^\\s*${group}\\s+[^Z\\s]`).test(line));
  },
};

export function isRunning(table: ProcessTable, { pid, startTime, boot }: ProcessIdentity): boolean {
  return boot === table.boot() && table.startTime(pid) === startTime;
}

/** Returns whether the group has a member. Signal 0 only asks. */
export function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch (error) {
    // macOS answers EPERM for a group of zombies.
    if (codeOf(error) === "ESRCH" || codeOf(error) === "EPERM") return false;
    throw error;
  }
}
