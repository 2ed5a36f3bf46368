// Every command's name, flags and help. Its code is loaded only when it runs.
import { Option, type Command } from "commander";
import { RUN_STATUSES, TRIGGER_TYPES } from "../domain/api/vocabulary.ts";
import { MINUTE } from "../domain/duration.ts";
import { ROLES } from "../domain/roles.ts";
import { command, type Lazy, remote, reporting } from "./declaration.ts";
import { declareOperations } from "./declare-operations.ts";
import {
  commaList,
  daemonUrl,
  decimal,
  duration,
  githubRepository,
  instant,
  integer,
  parameter,
  pastTime,
  someOf,
} from "./flag-values.ts";

const RUN_ID = "a run's id, the start of it, or the start of its last part";

function waiting(stop: Command): Command {
  return stop
    .option("--wait", "wait until the daemon has stopped")
    .addOption(
      new Option("--timeout <duration>", "wait at most this long").argParser(duration).implies({ wait: true }),
    );
}

function timeout(flag: string, description: string, minutes: number): Option {
  return new Option(`${flag} <duration>`, description).argParser(duration).default(minutes * MINUTE, `${minutes}m`);
}

export function declareCommands(program: Command, lazy: Lazy): void {
  declareDaemon(program.commandsGroup("The daemon:"), lazy);
  declareRuns(program.commandsGroup("Runs:"), lazy);
  declareRepairs(program.commandsGroup("What needs a person:"), lazy);
  declareSetup(program.commandsGroup("Workflows and configuration:"), lazy);
  declareOperations(program.commandsGroup("This machine:"), lazy);
  declareLogin(program.commandsGroup("Login:"), lazy);
}

function declareDaemon(program: Command, lazy: Lazy): void {
  command(
    program,
    "init",
    "write a sample project, or one for GitHub; nothing is overwritten",
    "init --github acme/app --agent claude",
  )
    .option(
      "--github <owner/repo>",
      "write triage, coder, reviewer and nightly workflows for this repository",
      githubRepository,
    )
    .addOption(new Option("--agent <name>", "the coding agent that they run").choices(["claude", "codex"]))
    .option("--subscription", "the agent logs in with a subscription instead of an API key")
    .option(
      "--app-id <id>",
      "act as this GitHub App instead of with $GITHUB_TOKEN",
      integer(1, Number.MAX_SAFE_INTEGER),
    )
    .option("--installation-id <id>", "the App's installation", integer(1, Number.MAX_SAFE_INTEGER))
    .option("--private-key-file <path>", "the App's private key")
    .option("--port <port>", "the port to write into config.yaml", integer(1, 65535))
    .action(lazy(async () => (await import("./commands/init.ts")).init));
  command(program, "start", "run the daemon in the foreground", "start --config-dir ./adispatch")
    .option("--host <host>", "listen here instead of on server.host")
    .option("--port <port>", "listen here instead of on server.port; 0 picks a free one", integer(0, 65535))
    .option("--sample", "first write the sample project, if the config directory does not exist")
    .addOption(timeout("--drain-timeout", "after Ctrl-C, how long runs may go on", 10))
    .addOption(timeout("--cancel-timeout", "how long cancelled runs may take to end", 2))
    .action(lazy(async () => (await import("./commands/start.ts")).start));

  const status = () => import("./commands/status.ts");
  remote(program, "status", "show the daemon's state and what needs attention", "status --json").action(
    lazy(async () => (await status()).status),
  );
  remote(program, "pause", "stop automatic starts; active runs go on", "pause").action(
    lazy(async () => (await status()).pause),
  );
  remote(program, "resume", "allow automatic starts again", "resume").action(lazy(async () => (await status()).resume));

  const stop = () => import("./commands/stop.ts");
  waiting(
    remote(program, "drain", "let active runs finish, then stop the daemon", "drain --wait --timeout 30m"),
  ).action(lazy(async () => (await stop()).drain));
  waiting(remote(program, "cancel-all", "cancel every run, then stop the daemon", 'cancel-all --reason "bad deploy"'))
    .option("--reason <text>", "recorded on each run")
    .action(lazy(async () => (await stop()).cancelAll));
  reporting(program, "backup <file>", "copy the database, also while the daemon runs", "backup ~/adispatch.db").action(
    lazy(async () => (await import("./commands/backup.ts")).backup),
  );
}

function declareRuns(program: Command, lazy: Lazy): void {
  remote(program, "run <workflow> [item]", "start a run by hand", "run coder 7 -p branch=main --follow")
    .option("-p, --param <name=value>", "a parameter; repeat it for more", parameter)
    .option("-f, --follow", "print the run's output, and exit 0 only if it succeeds")
    .action(lazy(async () => (await import("./commands/run.ts")).run));
  remote(program, "rerun", "start a run again, with the same item and parameters", "rerun 3fa8 --follow")
    .argument("<run>", RUN_ID)
    .option("-p, --param <name=value>", "a parameter to change", parameter)
    .option("-f, --follow", "print the run's output, and exit 0 only if it succeeds")
    .action(lazy(async () => (await import("./commands/run.ts")).rerun));
  remote(program, "runs", "list runs, newest first", "runs --workflow coder --status crashed,timed_out")
    .option("-w, --workflow <ids>", "only these workflows (a comma list)", commaList)
    .addOption(
      new Option("--status <statuses>", "only these, as a comma list")
        .choices(RUN_STATUSES)
        .argParser(someOf(RUN_STATUSES)),
    )
    .addOption(new Option("--trigger <type>", "only runs that began so").choices(TRIGGER_TYPES))
    .option("--item <item>", "only this item: 7, <source>:7, owner/repo#7 or its URL")
    .addOption(new Option("--result <result>", "only runs that completed so").choices(["success", "failure"]))
    .option("--active", "only runs that have not ended")
    .option("--question", "only runs whose question waits for an answer")
    .option("-n, --limit <count>", "how many", integer(1, 500), 20)
    .option("--offset <count>", "skip this many", integer(0, 1e9))
    .action(lazy(async () => (await import("./commands/runs.ts")).runs));
  remote(program, "show", "show a run: its ending, hook actions and last output", "show 3fa8")
    .argument("<run>", RUN_ID)
    .action(lazy(async () => (await import("./commands/show.ts")).show));
  remote(program, "logs", "print a run's output", "logs 3fa8 --follow")
    .argument("<run>", RUN_ID)
    .option("-f, --follow", "go on until the run ends")
    .addOption(new Option("--stream <name>", "only this stream, on stdout").choices(["stdout", "stderr"]))
    .option("--raw", "leave event lines as the worker wrote them")
    .option("--tail <bytes>", "begin this far from the end", integer(1, 1024 * 1024))
    .action(lazy(async () => (await import("./commands/logs.ts")).logs));
  remote(program, "events", "list what happened in a run", "events 3fa8")
    .argument("<run>", RUN_ID)
    .action(lazy(async () => (await import("./commands/run-records.ts")).events));
  remote(program, "kept", "list the files that a run kept, or write one to stdout", "kept 3fa8")
    .argument("<run>", RUN_ID)
    .argument("[file]", "a path from the list")
    .action(lazy(async () => (await import("./commands/run-records.ts")).kept));
  remote(program, "cancel", "cancel a run", 'cancel 3fa8 --reason "wrong branch"')
    .argument("<run>", RUN_ID)
    .option("--reason <text>", "recorded on the run")
    .action(lazy(async () => (await import("./commands/run.ts")).cancel));
}

function declareRepairs(program: Command, lazy: Lazy): void {
  remote(program, "summary", "show pull requests opened, questions waiting, failures and spend", "summary --since 2d")
    .option("--since <time>", "a duration back from now, or an ISO time", pastTime, "12h")
    .action(lazy(async () => (await import("./commands/summary.ts")).summary));
  const repairs = () => import("./commands/repairs.ts");
  remote(program, "blocks", "list the retry blocks", "blocks --workflow coder")
    .option("-w, --workflow <id>", "only this workflow")
    .action(lazy(async () => (await repairs()).blocks));
  remote(program, "unblock <block>", "clear a retry block, so that its item can start again", "unblock 3").action(
    lazy(async () => (await repairs()).unblock),
  );
  remote(program, "actions", "list the failed actions that hold up a hook", "actions").action(
    lazy(async () => (await repairs()).actions),
  );
  remote(program, "retry <action>", "try a failed action again; the worker does not run again", "retry 12").action(
    lazy(async () => (await repairs()).retry),
  );
  remote(program, "skip <action>", "skip a failed action and go on with its hook", "skip 12").action(
    lazy(async () => (await repairs()).skip),
  );
  remote(program, "recover", "try again to take up a run in recovery_pending", "recover 3fa8")
    .argument("<run>", RUN_ID)
    .option("--assume-gone", "you have made sure that its worker is gone: end the run as crashed")
    .action(lazy(async () => (await import("./commands/run.ts")).recover));
  const notifications = () => import("./commands/notifications.ts");
  remote(program, "notifications", "list notifications, newest first", "notifications --state failed")
    .addOption(new Option("--state <state>", "only these").choices(["pending", "delivered", "failed"]))
    .option("-n, --limit <count>", "how many", integer(1, 500), 20)
    .action(lazy(async () => (await notifications()).notifications));
  remote(program, "resend <notification>", "send a failed notification again", "resend 4").action(
    lazy(async () => (await notifications()).resend),
  );
}

function declareLogin(program: Command, lazy: Lazy): void {
  const logins = () => import("./commands/auth.ts");
  const auth = command(program, "auth", "get a login link, or hash a password", "auth link");
  reporting(auth, "link", "print a fresh one-click login link for the web UI", "auth link")
    .option("--base-url <url>", "where your browser reaches this daemon, such as through a tunnel", daemonUrl)
    .action(lazy(async () => (await logins()).link));
  reporting(auth, "hash-password", "hash a password, typed or piped in", "auth hash-password").action(
    lazy(async () => (await logins()).hash),
  );

  const tokens = () => import("./commands/token.ts");
  const token = command(program, "token", "manage named tokens; needs no daemon", "token create ci --role operator");
  reporting(token, "create <name>", "make a token and print it, once", "token create ci --role operator")
    .addOption(new Option("--role <role>", "what it may do").choices(ROLES).default("viewer"))
    .action(lazy(async () => (await tokens()).create));
  reporting(token, "list", "list the tokens", "token list").action(lazy(async () => (await tokens()).list));
  reporting(token, "revoke <name>", "end a token, with its sessions and streams", "token revoke ci").action(
    lazy(async () => (await tokens()).revoke),
  );

  remote(program, "audit", "list who changed what, newest first", "audit --limit 100")
    .option("-n, --limit <count>", "how many", integer(1, 1000), 20)
    .option("--offset <count>", "skip this many", integer(0, 1e9))
    .action(lazy(async () => (await logins()).audit));
}

function declareSetup(program: Command, lazy: Lazy): void {
  remote(program, "workflows", "list the workflows", "workflows").action(
    lazy(async () => (await import("./commands/workflows.ts")).workflows),
  );
  const workflow = command(program, "workflow", "look into one workflow", "workflow dry-run coder");
  remote(
    workflow,
    "dry-run <workflow>",
    "show what would start now and why, changing nothing",
    "workflow dry-run coder",
  )
    .addOption(new Option("--local", "read the config and sources here, without a daemon").conflicts("url"))
    .action(lazy(async () => (await import("./commands/dry-run.ts")).dryRun));
  remote(
    program,
    "override [workflow]",
    "change a setting at run time, or list the overrides",
    "override coder --disable",
  )
    .addOption(new Option("--enable", "let the workflow start").conflicts("disable"))
    .option("--disable", "keep the workflow from starting")
    .option("--priority <number>", "the workflow's priority", decimal)
    .option("--max-concurrent <count>", "the workflow's limit; with no workflow, the global one", integer(1, 1e6))
    .option("--reset", "go back to the configured values")
    .action(lazy(async () => (await import("./commands/overrides.ts")).override));
  remote(program, "firings <workflow>", "list what was decided for each cron slot", "firings nightly")
    .option("-n, --limit <count>", "how many", integer(1, 1000), 20)
    .action(lazy(async () => (await import("./commands/firings.ts")).firings));
  remote(program, "why <item>", "say for each workflow why an item is or is not starting", "why acme/shop#7").action(
    lazy(async () => (await import("./commands/why.ts")).why),
  );
  remote(program, "view [view]", "show a view's items, or list the views", "view board --refresh")
    .option("--refresh", "read the sources again instead of the 30 s cache")
    .action(lazy(async () => (await import("./commands/view.ts")).view));

  const config = command(program, "config", "check or reload the configuration", "config validate");
  reporting(config, "validate", "check the config directory; needs no daemon", "config validate").action(
    lazy(async () => (await import("./commands/config-validate.ts")).validate),
  );
  reporting(config, "schemas", "write the JSON Schemas for editors into the config directory", "config schemas").action(
    lazy(async () => (await import("./commands/config-schemas.ts")).schemas),
  );
  remote(config, "reload", "make the daemon load the files as they are now", "config reload").action(
    lazy(async () => (await import("./commands/config-reload.ts")).reload),
  );

  command(program, "machines [name]", "print the statecharts; needs no daemon", "machines run --format mermaid")
    .addOption(new Option("--format <format>", "how to print them").choices(["mermaid", "json"]).default("mermaid"))
    .action(lazy(async () => (await import("./commands/machines.ts")).machines));

  remote(
    program,
    "actors [id]",
    "list the live statecharts, or show one with its last transitions",
    "actors system",
  ).action(lazy(async () => (await import("./commands/actors.ts")).actors));

  const cron = command(program, "cron", "try out a schedule", 'cron next "0 9 * * MON"');
  reporting(cron, "next <expression>", "print the next slots", 'cron next "30 2 * * *" --timezone Europe/Berlin')
    .option("--timezone <zone>", "an IANA time zone", "UTC")
    .option("--from <time>", "list slots after this ISO time (default: now)", instant)
    .option("--count <count>", "how many", integer(1, 100_000), 5)
    .action(lazy(async () => (await import("./commands/cron.ts")).cronNext));
}
