import { homedir } from "node:os";
import { join } from "node:path";
import { EXIT } from "../context.ts";
import { MARK, type ServiceManager, type ServiceName } from "./manager.ts";

const scopeFlag = ({ scope }: ServiceName) => (scope === "user" ? ["--user"] : []);
const systemctl = (service: ServiceName, ...args: string[]) => ["systemctl", ...scopeFlag(service), ...args];
const unit = ({ name }: ServiceName) => `${name}.service`;

// systemd expands % in every setting, and $ in a command's arguments.
const literal = (text: string) => text.replaceAll("%", "%%");
const quoted = (text: string) => `"${literal(text).replace(/["\\]/g, "\\$&")}"`;
const command = (program: string, args: string[]) =>
  [program, ...args.map((arg) => arg.replaceAll("$", "$$$$"))].map(quoted).join(" ");

export const systemd: ServiceManager = {
  extension: ".service",
  defaultDir: (scope) =>
    scope === "system"
      ? "/etc/systemd/system"
      : join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "systemd/user"),

  definition({ name, scope }, { node, program, startFlags, configDir, searchPath, envFile, user, group }) {
    const lines = [
      `# ${MARK}`,
      "[Unit]",
      `Description=adispatchd (${name})`,
      scope === "system" && "Wants=network-online.target\nAfter=network-online.target",
      "StartLimitIntervalSec=0",
      "",
      "[Service]",
      "Type=exec",
      `ExecStart=${command(node, [...program, "start", ...startFlags])}`,
      `ExecReload=${command(node, [...program, "config", "reload"])}`,
      `WorkingDirectory=${literal(configDir)}`,
      `Environment=${quoted(`PATH=${searchPath}`)}`,
      envFile !== undefined && `EnvironmentFile=${literal(envFile)}`,
      user !== undefined && `User=${user}`,
      group !== undefined && `Group=${group}`,
      "# A stop ends only the daemon. Its workers go on, and the next start adopts them.",
      "KillMode=process",
      "# One worker that runs out of memory must not stop the daemon.",
      "OOMPolicy=continue",
      "Restart=on-failure",
      "RestartSec=5",
      "# A bad config or data directory needs a person.",
      `RestartPreventExitStatus=${EXIT.cannotStart}`,
      `SyslogIdentifier=${name}`,
      "",
      "[Install]",
      `WantedBy=${scope === "system" ? "multi-user" : "default"}.target`,
    ];
    return `${lines.filter((line) => line !== false).join("\n")}\n`;
  },

  stopsToReload: false,
  start: (service) => [
    systemctl(service, "daemon-reload"),
    // By its path, which also links a unit from a folder that systemd does not search.
    systemctl(service, "enable", service.file),
    systemctl(service, "restart", unit(service)),
  ],
  stop: (service) => [systemctl(service, "disable", "--now", unit(service))],
  forget: (service) => [systemctl(service, "daemon-reload")],
  query: (service) => systemctl(service, "show", "--property=ActiveState,MainPID", unit(service)),
  stateIn: (output) => ({
    state: /^ActiveState=(.+)/m.exec(output)?.[1] ?? "unknown",
    pid: Number(/^MainPID=(\d+)/m.exec(output)?.[1]) || null,
  }),
  logHint: (service) => ["journalctl", ...scopeFlag(service), "-u", unit(service)],
};
