import { execFile, execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { setImmediate as nextTurn } from "node:timers/promises";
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

function readProc(pid: number, name: string): string | undefined {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch (error) {
    // Gone, or another user's and hidden.
    if (["ENOENT", "ESRCH", "EPERM", "EACCES"].includes(codeOf(error) ?? "")) return undefined;
    throw error;
  }
}

/** The fields from the third on; the second is a name that may hold anything. */
function statOfLiving(pid: number): string[] | undefined {
  const stat = readProc(pid, "stat");
  const fields = stat?.slice(stat.lastIndexOf(")") + 2).split(" ");
  return fields?.[0] === "Z" ? undefined : fields;
}

let bootId: string | undefined;

export const procTable: ProcessTable = {
  readOwnStartTime: "field() { started=${20}; }; read -r line </proc/$$/stat; field ${line##*) }",
  isLinux: true,
  boot: () => (bootId ??= readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()),
  startTime: (pid) => statOfLiving(pid)?.[19] ?? null,
  async members(group) {
    const pids = (await (scan ??= scanGroups().finally(() => (scan = undefined)))).get(group) ?? [];
    return pids.flatMap((pid) => readProc(pid, "cmdline") ?? []);
  },
};

/** Shared, because cancelling many jobs makes them all ask at once. */
let scan: Promise<Map<number, number[]>> | undefined;

async function scanGroups(): Promise<Map<number, number[]>> {
  const groups = new Map<number, number[]>();
  for (const [index, pid] of (await readdir("/proc")).map(Number).filter(Boolean).entries()) {
    if (index % 200 === 199) await nextTurn();
    const group = Number(statOfLiving(pid)?.[2]);
    groups.getOrInsert(group, []).push(pid);
  }
  return groups;
}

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
