import type { Place } from "../place.ts";
import type { WrittenAgent, WrittenExecute } from "../schema/execute.ts";
import type { Agent, Price } from "../types.ts";
import type { WorkflowContext } from "./context.ts";
import { resolvePrompt } from "./prompt.ts";
import { refuseKeys } from "./values.ts";

const GH_VARIABLES = ["GH_TOKEN", "GITHUB_TOKEN"];

export function resolveAgent(execute: WrittenExecute, executeAt: Place, context: WorkflowContext): Agent | null {
  const { agent: written, secrets = {} } = execute;
  if (!written) return null;
  const at = executeAt.key("agent");
  refuseKeys(execute, ["args"], executeAt, "belongs to `command`. Give an agent its flags in `agent.args`.");

  const access = written.access ?? (context.trustsAnyone ? "read_only" : "edit");
  if (access === "read_only" && !at.key("access").damaged) {
    const why = written.access ? "" : ", the default under `trust: anyone`,";
    for (const [name, secret] of Object.entries(secrets)) {
      if (!secret.identity && !GH_VARIABLES.includes(name)) continue;
      executeAt
        .key("secrets", name)
        .error(
          `an agent with \`access: read_only\`${why} gets no GitHub token. Remove it, and write to GitHub in hooks.`,
        );
    }
  }
  return {
    name: written.name,
    prompt: resolvePrompt(written, at, context),
    model: written.model?.trim() ?? null,
    access,
    args: written.args ?? [],
    price: resolvePrice(written.price),
  };
}

function resolvePrice(written: WrittenAgent["price"]): Price | null {
  if (written === undefined) return null;
  if (written === 0) return { input: 0, cachedInput: 0, output: 0 };
  return { input: written.input, cachedInput: written.cached_input ?? written.input, output: written.output };
}
