// The commands that set the daemon up on a machine.
import { Argument, Option, type Command } from "commander";
import { command, type Lazy, reporting } from "./declaration.ts";
import { duration, plainName } from "./flag-values.ts";

export function declareOperations(program: Command, lazy: Lazy): void {
  reporting(program, "doctor", "check secrets, access, commands, port, disk and clock", "doctor")
    .option("--env-file <file>", "also take variables from this file, as the service does")
    .action(lazy(async () => (await import("./commands/doctor.ts")).doctor));

  const services = () => import("./commands/service.ts");
  const service = command(program, "service", "run the daemon under systemd or launchd", "service install --now");
  const named = (usage: string, summary: string, example: string) =>
    reporting(service, usage, summary, example)
      .option("--name <name>", "the service's name", plainName, "adispatch")
      .addOption(
        new Option("--scope <scope>", "whose service (default: system for root, else user)").choices([
          "system",
          "user",
        ]),
      )
      .addOption(
        new Option("--manager <name>", "(default: launchd on macOS, else systemd)").choices(["systemd", "launchd"]),
      )
      .option("--unit-dir <dir>", "the folder of its file (default: the manager's own)");
  named("install", "write the service's file", "service install --env-file secrets.env --now")
    .option("--dry-run", "print the file and the commands, and change nothing")
    .option("--now", "also enable it and start it anew; workers keep running")
    .option("--env-file <file>", "NAME=value lines with the daemon's secrets")
    .option("--user <name>", "the account of a system service (default: who called sudo)", plainName)
    .option("--group <name>", "its group", plainName)
    .option("--create-user", "create that account if it is missing")
    .option("--node <path>", "the Node to run (default: this one)")
    .option("--entry <path>", "the program to run (default: this one)")
    .option("--drain-timeout <duration>", "passed on to start", duration)
    .option("--cancel-timeout <duration>", "passed on to start", duration)
    .action(lazy(async () => (await services()).install));
  named("status", "say whether the service is installed and running", "service status").action(
    lazy(async () => (await services()).status),
  );
  named("uninstall", "stop the service and remove its file; data and workers stay", "service uninstall --dry-run")
    .option("--dry-run", "say what would be done, and change nothing")
    .action(lazy(async () => (await services()).uninstall));

  command(program, "completion", "print a shell's completion script", "completion bash")
    .addArgument(new Argument("<shell>").choices(["bash", "zsh", "fish"]))
    .argument("[words...]", "what the script wants completed")
    .action(lazy(async () => (await import("./commands/completion.ts")).completion.bind(null, program)));
}
