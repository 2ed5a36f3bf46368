import type { ContainerSettings } from "../../domain/config/types.ts";
import { steersEngine } from "../../domain/isolation.ts";
import type { ContainerJob } from "./container-job.ts";
import { mountArgument } from "./mounts.ts";
import type { PreparedJob } from "./prepare-job.ts";

type Value = string | number | null | undefined;

/** A list repeats its flag, and a missing value leaves it out. */
const flags = (values: Record<string, Value | Value[]>) =>
  Object.entries(values).flatMap(([flag, value]) =>
    [value].flat().flatMap((one) => (one == null ? [] : `--${flag}=${one}`)),
  );

/** What holds for every container, also the one that only probes an image. */
export function confinement({ name, labels }: ContainerJob, { engine, user, pids }: ContainerSettings): string[] {
  const [uid, gid] = [process.getuid?.() ?? 0, process.getgid?.() ?? 0];
  return flags({
    name,
    label: Object.entries(labels).map(([label, value]) => `${label}=${value}`),
    pull: "never",
    "cap-drop": "ALL",
    "security-opt": "no-new-privileges",
    "pids-limit": pids,
    user: user ?? `${uid}:${gid}`,
    // Podman would pass on the daemon's proxy variables, logins and all. As root it has no user namespace to set.
    ...(engine === "podman" && { "http-proxy": "false", userns: uid === 0 ? null : "keep-id" }),
  });
}

/** The options of `create`, and the variables whose values the engine's client takes from its own environment. */
export function jobOptions(settings: ContainerSettings, { env, binds }: PreparedJob, engineLogBytes: number) {
  const { engine, workdir, memoryBytes, cpus, network } = settings;
  const entries = Object.entries(env);
  const options = flags({
    init: "true",
    label: env.ADISPATCH_WORKFLOW_ID && `adispatch.workflow=${env.ADISPATCH_WORKFLOW_ID}`,
    workdir,
    // Docker's usual driver spoils bytes that are not UTF-8, and Podman's, the journal, has no limit of our choosing.
    "log-driver": engine === "podman" ? "k8s-file" : "local",
    "log-opt": [`max-size=${engineLogBytes}`, engine === "podman" ? null : "max-file=2"],
    memory: memoryBytes,
    // Otherwise it could swap as much again.
    "memory-swap": memoryBytes,
    cpus,
    network: network === "default" ? null : network,
    mount: binds.map(mountArgument),
    env: entries.map(([name, value]) => (steersEngine(name) ? `${name}=${value}` : name)),
  });
  return { options, variables: Object.fromEntries(entries.filter(([name]) => !steersEngine(name))) };
}
