import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { messageOf, Refusal } from "../../domain/errors.ts";
import { shellWords } from "../command-line.ts";
import { EXIT, type Context, type Exit } from "../context.ts";
import { doubtful, good, print, printFacts, report, tell } from "../output.ts";
import { launchOf, type LaunchFlags } from "../service/launch.ts";
import { launchd } from "../service/launchd.ts";
import { type Launch, MARK, type ServiceManager, type ServiceName } from "../service/manager.ts";
import { systemd } from "../service/systemd.ts";

interface Options extends Context {
  name: string;
  scope?: ServiceName["scope"];
  manager?: "systemd" | "launchd";
  unitDir?: string;
  dryRun?: boolean;
}

export async function install(options: Options & LaunchFlags & { now?: boolean }): Exit {
  const { manager, service, installed } = locate(options);
  const { file } = service;
  const launch = launchOf(options, service);
  const definition = manager.definition(service, launch);
  const preparing = preparations(launch, options, manager);
  const starting = manager.start(service);

  if (options.dryRun) {
    const commands = [...preparing, ...(options.now ? starting : [])];
    return report(options, { file, definition, commands }, () => {
      process.stdout.write(definition);
      tell(`Would write this to ${file}.`, ...commands.map((command) => `Would run: ${shellWords(command)}`));
    });
  }
  for (const command of preparing) run(command);
  changeFile(file, () => {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, definition, { mode: 0o644 });
  });
  if (options.now) {
    if (installed && manager.stopsToReload) stopIfLoaded(manager, service);
    for (const command of starting) run(command);
  }
  report(options, { file, definition, commands: [...preparing, ...(options.now ? starting : [])] }, () => {
    print(`Wrote ${file}.`);
    if (options.now)
      print(`Started ${service.name}. Its log: ${shellWords(manager.logHint(service, options.dataDir))}`);
    else print("Start it by adding --now, or with:", ...starting.map((command) => `  ${shellWords(command)}`));
    if (manager === systemd && service.scope === "user") {
      tell("To keep it running while you are logged out: loginctl enable-linger");
    }
  });
}

export async function status(options: Options): Exit {
  const { manager, service, installed } = locate(options);
  const { state, pid } = installed ? stateOf(manager, service) : { state: "not installed", pid: null };
  report(options, { ...service, installed, state, pid }, () =>
    printFacts([
      ["Service", `${service.name} (${service.scope})`],
      ["File", service.file],
      ["State", pid === null ? doubtful(state) : good(`${state}, pid ${pid}`)],
      ["Log", installed ? shellWords(manager.logHint(service, options.dataDir)) : null],
    ]),
  );
  return pid === null ? EXIT.unreachable : EXIT.ok;
}

export async function uninstall(options: Options): Exit {
  const { manager, service, installed } = locate(options);
  const { file } = service;
  if (!installed) return report(options, { file, commands: [] }, () => print(`There is no ${file}.`));
  const commands = [...manager.stop(service), ...manager.forget(service)];
  if (options.dryRun) {
    return report(options, { file, commands }, () =>
      print(`Would remove ${file}.`, ...commands.map((command) => `Would run: ${shellWords(command)}`)),
    );
  }
  stopIfLoaded(manager, service);
  changeFile(file, () => rmSync(file));
  for (const command of manager.forget(service)) run(command);
  report(options, { file, commands }, () => print(`Removed ${file}. The data is kept, and active workers go on.`));
}

function locate(options: Options) {
  const manager = { systemd, launchd }[options.manager ?? (process.platform === "darwin" ? "launchd" : "systemd")];
  const scope = options.scope ?? (process.getuid?.() === 0 ? "system" : "user");
  const file = resolve(options.unitDir ?? manager.defaultDir(scope), options.name + manager.extension);
  const installed = existsSync(file);
  if (installed && !readFileSync(file, "utf8").includes(MARK)) {
    throw new Refusal("exists", `${file} was not written by this command. Remove it, or choose another --name.`);
  }
  return { manager, service: { name: options.name, scope, file }, installed };
}

/** The service's account may have no right to create its data directory, and launchd opens the log there. */
function preparations({ user, group, dataDir }: Launch, { createUser }: LaunchFlags, manager: ServiceManager) {
  const commands: string[][] = [];
  if (user && spawnSync("id", ["-u", user]).status !== 0) {
    const canCreate = manager === systemd;
    if (!createUser || !canCreate) {
      throw new Refusal(
        "not_found",
        `There is no user ${user}. Create it${canCreate ? ", or add --create-user" : ""}.`,
      );
    }
    commands.push(["useradd", "--system", "--create-home", ...(group ? ["--gid", group] : ["--user-group"]), user]);
  }
  if (!existsSync(dataDir)) commands.push(["install", "-d", "-m", "700", ...(user ? ["-o", user] : []), dataDir]);
  return commands;
}

function stateOf(manager: ServiceManager, service: ServiceName) {
  // launchctl fails for a job that is not loaded, which is an answer too.
  return manager.stateIn(run(manager.query(service), manager === launchd));
}

function stopIfLoaded(manager: ServiceManager, service: ServiceName): void {
  try {
    for (const command of manager.stop(service)) run(command);
  } catch (error) {
    // Both managers refuse to stop what they have never loaded.
    if (stateOf(manager, service).pid !== null) throw error;
  }
}

function run(command: string[], mayFail = false): string {
  const { error, status, stdout, stderr } = spawnSync(command[0]!, command.slice(1), { encoding: "utf8" });
  if (!error && (status === 0 || mayFail)) return stdout;
  throw new Refusal("service_failed", `${shellWords(command)} failed: ${error ? messageOf(error) : stderr.trim()}`);
}

function changeFile(file: string, change: () => void): void {
  try {
    change();
  } catch (error) {
    throw new Refusal("service_failed", `Cannot change ${file}: ${messageOf(error)}. Use sudo, or --scope user.`);
  }
}
