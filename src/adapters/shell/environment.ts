const INHERITED = ["PATH", "HOME", "LANG", "TZ", "USER", "LOGNAME", "TMPDIR"];
/** Variables that some shell computes itself or refuses to set, or that macOS strips on the way. */
const SHELL_OWNED =
  /^(_|BASH\w*|DYLD_\w+|DIRSTACK|EPOCH\w+|E?UID|FUNCNAME|GROUPS|HISTCMD|LINENO|OLDPWD|OPTIND|PIPESTATUS|PPID|PS[12]|S?RANDOM|SECONDS|SHELLOPTS|SHLVL)$/;

export type Environment = Record<string, string> & { PATH: string };

/** All that a job or a script inherits from the daemon. */
export function baseEnvironment(daemon: NodeJS.ProcessEnv): Environment {
  const inherited = INHERITED.flatMap((name) => (daemon[name] ? [[name, daemon[name]] as const] : []));
  return { PATH: "/usr/local/bin:/usr/bin:/bin", ...Object.fromEntries(inherited) };
}

/** Whether the wrapper can hand this variable on without putting its value in a command line. */
export const passesPrivately = (name: string) => /^[A-Za-z_]\w*$/.test(name) && !SHELL_OWNED.test(name);

export interface Command {
  argv: string[];
  env: Environment;
  /** Where the shell finds its own tools if they are not in the usual places. */
  daemonPath: string;
}

/**
 * Gets a command's exact environment past the shell that starts it. The values travel under neutral names, where they
 * cannot affect the shell, until `setEnvironment` runs just before `exec "$@"`.
 */
export function handOver({ argv, env, daemonPath }: Command) {
  // POSIXLY_CORRECT keeps GNU dd from answering SIGUSR1 with an early report.
  const own = { PATH: `/usr/bin:/bin:${daemonPath}`, POSIXLY_CORRECT: "1" };
  const carriers: Record<string, string> = {};
  const exported: string[] = [];
  const viaEnv: string[] = [];
  for (const [index, [name, value]] of Object.entries(env).entries()) {
    const carrier = `ADISPATCH_${index}`;
    if (passesPrivately(name)) {
      carriers[carrier] = value;
      exported.push(`${name}="$${carrier}"`);
    } else viaEnv.push(`${name}=${value}`);
  }
  // bash, which is sh on macOS and Fedora, exports these two whatever it is told.
  const throughEnv = 'set -- /usr/bin/env -u _ -u SHLVL -- "$@"';
  const setEnvironment = [
    viaEnv.length > 0 ? throughEnv : `[ "$BASH_VERSION" ] && ${throughEnv}`,
    `unset ${Object.keys(own).join(" ")} PWD OLDPWD SHLVL`,
    `export ${exported.join(" ")}`,
    `unset ${Object.keys(carriers).join(" ")}`,
  ].join("; ");
  // env would take a command with "=" in its path for a variable.
  const shield = argv[0]?.includes("=") ? ["/usr/bin/nice", "-n", "0"] : [];
  return { setEnvironment, argv: [...viaEnv, ...shield, ...argv], env: { ...own, ...carriers } };
}
