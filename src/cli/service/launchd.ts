import { homedir } from "node:os";
import { join } from "node:path";
import { MARK, type ServiceManager, type ServiceName } from "./manager.ts";

type Value = string | boolean | undefined | Value[] | { [key: string]: Value };

const domain = ({ scope }: ServiceName) => (scope === "system" ? "system" : `gui/${process.getuid?.()}`);
const target = (service: ServiceName) => `${domain(service)}/${service.name}`;
const logFile = (dataDir: string) => join(dataDir, "daemon.log");

export const launchd: ServiceManager = {
  extension: ".plist",
  defaultDir: (scope) => (scope === "system" ? "/Library/LaunchDaemons" : join(homedir(), "Library/LaunchAgents")),

  definition({ name }, { node, program, startFlags, configDir, dataDir, searchPath, envFile, user, group }) {
    const job = {
      Label: name,
      // launchd has no environment files, but Node reads them.
      ProgramArguments: [node, ...(envFile ? [`--env-file=${envFile}`] : []), ...program, "start", ...startFlags],
      WorkingDirectory: configDir,
      EnvironmentVariables: { PATH: searchPath },
      UserName: user,
      GroupName: group,
      RunAtLoad: true,
      KeepAlive: { SuccessfulExit: false },
      AbandonProcessGroup: true,
      // Without it, macOS throttles the CPU and disk of the daemon and its workers.
      ProcessType: "Interactive",
      StandardErrorPath: logFile(dataDir),
    };
    return [
      '<?xml version="1.0" encoding="UTF-8"?>',
      '<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">',
      `<!-- ${MARK} -->`,
      '<plist version="1.0">',
      ...elements(job),
      "</plist>\n",
    ].join("\n");
  },

  stopsToReload: true,
  start: (service) => [["launchctl", "bootstrap", domain(service), service.file]],
  stop: (service) => [["launchctl", "bootout", target(service)]],
  forget: () => [],
  query: (service) => ["launchctl", "print", target(service)],
  stateIn: (output) => ({
    state: /^\s*state = (.+)/m.exec(output)?.[1] ?? "not loaded",
    pid: Number(/^\s*pid = (\d+)/m.exec(output)?.[1]) || null,
  }),
  logHint: (_, dataDir) => ["tail", logFile(dataDir)],
};

function elements(value: Value): string[] {
  if (typeof value === "boolean") return [`<${value}/>`];
  if (typeof value !== "object") return [`<string>${String(value).replace(/[&<>]/g, entity)}</string>`];
  const [tag, inner] = Array.isArray(value)
    ? ["array", value.flatMap(elements)]
    : [
        "dict",
        Object.entries(value).flatMap(([key, it]) => (it === undefined ? [] : [`<key>${key}</key>`, ...elements(it)])),
      ];
  return [`<${tag}>`, ...inner.map((line) => `  ${line}`), `</${tag}>`];
}

const entity = (character: string) => `&#${character.charCodeAt(0)};`;
