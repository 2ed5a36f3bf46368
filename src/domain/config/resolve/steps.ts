// `setup` and `verify`.
import { literal } from "../../template.ts";
import type { Place } from "../place.ts";
import { isPlaceholder } from "../placeholders.ts";
import type { WrittenExecute, WrittenStep } from "../schema/execute.ts";
import { Command } from "../schema/values.ts";
import type { Execute, StepCommand } from "../types.ts";
import type { WorkflowContext } from "./context.ts";
import { checkTemplate } from "./program.ts";
import { commandFrom, refuseKeys, requireExactlyOne } from "./values.ts";

export function resolveSteps(
  written: WrittenExecute,
  at: Place,
  context: WorkflowContext,
): Pick<Execute, "setup" | "verify"> {
  const resolve = (key: "setup" | "verify") => {
    const step = written[key];
    if (step === undefined) return null;
    if (context.trustsAnyone && context.hasCheckout) {
      at.key(key).warn(
        "runs the checkout's code with the worker's secrets, and under `trust: anyone` that can be an outsider's pull request. Remove one of the two.",
      );
    }
    return resolveStep(step, at.key(key), context, (written.type ?? "shell") !== "shell");
  };
  const verify = resolve("verify");
  const attempts = typeof written.verify === "object" && "attempts" in written.verify ? written.verify.attempts : 1;
  return { setup: resolve("setup"), verify: verify && { ...verify, attempts: attempts ?? 1 } };
}

function resolveStep(written: WrittenStep, at: Place, context: WorkflowContext, inImage: boolean): StepCommand {
  const templates = (args: string[], listAt: Place) =>
    args.map((arg, index) => checkTemplate(arg, listAt.key(index), "execute", context));

  if (typeof written === "string") {
    if (written.trim() === "") at.error("must not be blank.");
    return commandLine(written, at);
  }
  if (Array.isArray(written)) {
    if (written.length === 0) at.error("must not be empty.");
    const [command = "sh", ...args] = templates(written, at);
    if (args.length > 0 && written.every((entry) => /\S\s+\S/.test(entry)) && !Command.allows(command)) {
      at.error('as a list is one command and its arguments. Write several commands as one line, joined with "&&".');
      return { command, args };
    }
    return { command: executable(command, at.key(0), context, inImage), args };
  }
  requireExactlyOne(written, ["run", "command"], at);
  const { run = "", command, args = [] } = written;
  if (command === undefined) {
    refuseKeys(written, ["args"], at, "only applies together with `command`.");
    return commandLine(run, at.key("run"));
  }
  const namesFile = command.includes("/") && context.fileExists(commandFrom(context.configDir, command));
  if (/\s/.test(command.trim()) && !namesFile && !written.args) return commandLine(command, at.key("command"));
  return { command: executable(command, at.key("command"), context, inImage), args: templates(args, at.key("args")) };
}

/** Without placeholders, since an item's title must never become shell code. */
function commandLine(line: string, at: Place): StepCommand {
  if (line.includes("\0")) at.error("must not contain a NUL character.");
  for (const [token, name = ""] of line.matchAll(/(?<!\$)\{([\w.-]+)\}/g)) {
    if (isPlaceholder(name))
      at.warn(`${token} is not filled in within a command line. Pass it through \`execute.env\`.`);
  }
  return { command: "/bin/sh", args: ["-c", literal(line)] };
}

function executable(written: string, at: Place, context: WorkflowContext, inImage: boolean): string {
  const command = inImage ? written.trim() : commandFrom(context.configDir, written);
  if (!Command.allows(written)) at.error("must be one executable. Give each argument an entry of its own.");
  else if (!inImage && written.includes("/") && !written.startsWith("/") && !context.fileExists(command)) {
    at.warn(`${command} does not exist. To run a script of the workspace, write the step as a command line.`);
  }
  return command;
}
