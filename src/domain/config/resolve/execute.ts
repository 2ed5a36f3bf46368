import { posix } from "node:path";
import { parseTemplate } from "../../template.ts";
import type { Place } from "../place.ts";
import type { WrittenExecute } from "../schema/execute.ts";
import type { Execute, Program } from "../types.ts";
import { resolveAgent } from "./agent.ts";
import { resolveCheckout } from "./checkout.ts";
import { resolveContainer } from "./container.ts";
import type { WorkflowContext } from "./context.ts";
import { resolveKubernetes } from "./kubernetes.ts";
import { checkTemplate, resolveProgram } from "./program.ts";
import { resolveSteps } from "./steps.ts";
import { bytes, milliseconds, optionalMilliseconds, refuseKeys, requireExactlyOne } from "./values.ts";

const BASE_DIR = "workspace.base_dir";
const DEFAULT_DIRECTORY = `{${BASE_DIR}}/{workflow.id}/{run.id}`;
// An agent finds its earlier conversation by the directory that it runs in.
const ITEM_DIRECTORY = `{${BASE_DIR}}/{workflow.id}/{source.id}-{item.number}`;

export function resolveExecute(written: WrittenExecute, at: Place, context: WorkflowContext): Execute {
  const maxDurationMs = optionalMilliseconds(written.timeout?.max_duration);
  const idleTimeoutMs = optionalMilliseconds(written.timeout?.idle_timeout);
  if (maxDurationMs && idleTimeoutMs && idleTimeoutMs > maxDurationMs) {
    at.key("timeout", "idle_timeout").warn("is longer than max_duration, so it never applies.");
  }

  // A container may run its image's own command.
  if (written.type !== "container" || written.agent) requireExactlyOne(written, ["command", "agent"], at);
  if ((written.type ?? "shell") === "shell") {
    refuseKeys(written, ["image", "resources"], at, "only applies with `type: container` or `type: kubernetes`.");
  } else if (written.image === undefined) {
    at.key("image").error("is missing. It names the image that the worker runs in.");
  }
  const agent = resolveAgent(written, at, context);
  const container = resolveContainer(written, at, context);
  const kubernetes = resolveKubernetes(written, at);

  const defaultDirectory = agent && context.scope.hasItems ? ITEM_DIRECTORY : DEFAULT_DIRECTORY;
  const workingDirectory = written.working_directory?.trim() ?? defaultDirectory;
  checkTemplate(workingDirectory, at.key("working_directory"), "workingDirectory", context);
  const problem = directoryProblem(workingDirectory);
  if (problem) at.key("working_directory").error(problem);

  return {
    type: written.type ?? "shell",
    ...(container && { container }),
    ...(kubernetes && { kubernetes }),
    ...resolveWorker(written, agent?.name ?? "", at, context),
    agent,
    checkout: resolveCheckout(written, at.key("checkout"), context),
    ...resolveSteps(written, at, context),
    workingDirectory,
    createDirectory: written.create_directory ?? true,
    maxDurationMs,
    idleTimeoutMs,
    cancelGraceMs: milliseconds(written.cancel_grace ?? "30s"),
    keep: written.keep ?? [],
    keepMaxBytes: bytes(written.keep_max_size ?? "100MB"),
  };
}

/** In an image, `command` is the whole list, and a path in it has nothing to do with the config directory. */
function resolveWorker(written: WrittenExecute, agentName: string, at: Place, context: WorkflowContext): Program {
  const { type = "shell", command = type === "container" && !agentName ? [] : agentName } = written;
  const here = at.key("command");
  const program = resolveProgram(
    { ...written, command: Array.isArray(command) ? "" : command },
    at,
    "execute",
    context,
  );
  if (!Array.isArray(command)) {
    if (type !== "shell" && written.command) here.error(`must be a list with \`type: ${type}\`: [${command}, …].`);
    return program;
  }
  if (type === "shell") here.error("must be one executable, not a list. Put its arguments in `args`.");
  else refuseKeys(written, ["args"], at, `does not apply with \`type: ${type}\`. Add them to \`command\`.`);
  const [first = "", ...args] = command.map((arg, index) => checkTemplate(arg, here.key(index), "execute", context));
  if (first.trim() === "" && (type !== "container" || command.length > 0))
    here.error("must start with the program to run.");
  return { ...program, command: first, args };
}

function directoryProblem(directory: string): string | null {
  const template = parseTemplate(directory);
  if ("problem" in template) return null;
  const [first, ...rest] = template.parts.filter((part) => part !== "");
  if (rest.some((part) => typeof part !== "string" && part.name === BASE_DIR)) {
    return `{${BASE_DIR}} can only stand at the start.`;
  }
  if (typeof first === "string" && first.startsWith("/")) return null;
  if (typeof first !== "object" || first.name !== BASE_DIR) return `must start with "/" or {${BASE_DIR}}.`;

  const below = rest.map((part) => (typeof part === "string" ? part : "value")).join("");
  if (below.startsWith("/") && posix.resolve(`/base${below}`) !== "/base") return null;
  return `must name a folder below {${BASE_DIR}}, such as ${DEFAULT_DIRECTORY}.`;
}
