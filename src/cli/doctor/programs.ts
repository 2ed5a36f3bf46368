import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { agents } from "../../adapters/agents/agents.ts";
import { baseEnvironment } from "../../adapters/shell/environment.ts";
import { findCommand } from "../../adapters/shell/find-command.ts";
import { actionsOf, enabledWorkflows, fine, type Finding, problem } from "../../domain/checkup.ts";
import type { Agent, Config, Workflow } from "../../domain/config/types.ts";

const LOGIN_TIMEOUT_MS = 20_000;
/** Each exits 0 if the CLI has a login of its own. */
const LOGIN_STATUS: Record<Agent["name"], string[]> = { claude: ["auth", "status"], codex: ["login", "status"] };

export async function checkPrograms(config: Config, env: NodeJS.ProcessEnv): Promise<Finding[]> {
  const base = baseEnvironment(env);
  const findings: Finding[] = [];
  const logins = new Map<string, Promise<boolean>>();

  for (const workflow of enabledWorkflows(config)) {
    const subject = `workflow ${workflow.id}`;
    const faults = programsOf(workflow).flatMap(({ command, env: own }) => {
      // A PATH with placeholders is known only in a run.
      if (own?.PATH?.includes("{")) return [];
      const found = findCommand(command, own?.PATH ?? base.PATH, config.configDir);
      return "problem" in found
        ? [problem(subject, `${found.problem}.`, `Install or repair it, or correct ${workflow.file}.`)]
        : [];
    });
    findings.push(...(faults.length > 0 ? faults : [fine(subject, "Its commands are there.")]));

    const { agent, secrets, env: own, type } = workflow.execute;
    if (!agent || faults.length > 0) continue;
    const { loginVariables } = agents[agent.name];
    const variable = loginVariables.find((name) => Object.hasOwn(secrets, name) || Object.hasOwn(own, name));
    const hasOwnLogin = () =>
      logins.getOrInsertComputed(JSON.stringify([agent.name, own]), () => isLoggedIn(agent.name, { ...base, ...own }));
    if (variable) findings.push(fine(subject, `${agent.name} logs in with ${variable}.`));
    else if (type === "shell" && (await hasOwnLogin()))
      findings.push(fine(subject, `${agent.name} has its own login.`));
    else {
      const orLogIn = type === "shell" ? `, or log in to ${agent.name} as the daemon's user` : "";
      findings.push(
        problem(subject, `${agent.name} has no login.`, `Add ${loginVariables[0]} to execute.secrets${orLogIn}.`),
      );
    }
  }
  return findings;
}

/** Those that run on this machine. */
function programsOf(workflow: Workflow): { command: string; env?: Record<string, string> }[] {
  const { execute, shellFilter, conditions, parameters } = workflow;
  const steps = [execute, execute.setup, execute.verify].flatMap((step) =>
    step ? [{ ...step, env: execute.env }] : [],
  );
  return [
    ...(execute.type === "shell" ? steps : []),
    execute.checkout && { command: "git" },
    shellFilter,
    ...conditions.workflow,
    ...conditions.item,
    ...actionsOf(workflow),
    ...Object.values(parameters).map(({ optionsFrom }) => optionsFrom),
  ].flatMap((it) => (it && "command" in it ? [it] : []));
}

function isLoggedIn(name: Agent["name"], env: NodeJS.ProcessEnv): Promise<boolean> {
  return promisify(execFile)(name, LOGIN_STATUS[name], { env, timeout: LOGIN_TIMEOUT_MS }).then(
    () => true,
    () => false,
  );
}
