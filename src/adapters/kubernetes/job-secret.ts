// What a job is handed, as the files of its Secret.
import type { IssuedSecret } from "../../domain/ports/credentials.ts";
import type { LaunchPlan, LaunchValue } from "../../domain/ports/executor.ts";
import { FILES } from "../shared/data-layout.ts";
import { nulProblem } from "../shared/launch-checks.ts";
import { MOUNTS, NOTE_NO_COMMAND, quote, RESULT_FILE } from "./scripts.ts";

const MAX_SECRET_BYTES = 1024 * 1024;
/** Counts the renewals, so that the daemon can tell when the pod has the latest. */
export const RENEWALS = "renewals";

/** Content by path. */
export type Given = Record<string, string>;

export const tokenPath = ({ name }: IssuedSecret) => `${FILES.tokens}/${name}`;
export const isProgram = (path: string) => path.startsWith(`${FILES.given}/bin/`);
const inPod = (path: string) => `${MOUNTS.given}/${path}`;

export function givenFiles(plan: LaunchPlan, context: string): { given: Given } | { problem: string } {
  const textOf = (value: LaunchValue) => {
    if (typeof value === "string") return value;
    return "file" in value ? inPod(`${FILES.given}/${value.file}`) : MOUNTS.state;
  };
  const secrets = plan.secrets.map((secret) =>
    secret.delivery === "env" ? [secret.name, secret.value] : [`${secret.name}_FILE`, inPod(tokenPath(secret))],
  );
  const env = {
    ...Object.fromEntries(Object.entries(plan.env).map(([name, value]) => [name, textOf(value)])),
    ...Object.fromEntries(secrets),
    ADISPATCH_CONTEXT_FILE: inPod(FILES.context),
    ADISPATCH_RESULT_FILE: RESULT_FILE,
    ADISPATCH_WORKSPACE: MOUNTS.work,
  };
  const args = plan.args.map(textOf);
  const problem = nulProblem(env, args);
  if (problem) return { problem };

  const files = Object.entries(plan.files ?? {}).map(([name, text]) => [`${FILES.given}/${name}`, text] as const);
  const tokens = plan.secrets.filter(({ delivery }) => delivery === "file");
  const hasPrograms = files.some(([path]) => isProgram(path));
  const given: Given = {
    start: startScript(plan.command, args, env, hasPrograms),
    [FILES.stdin]: plan.stdin ?? "",
    [FILES.context]: context,
    [RENEWALS]: "0",
    ...Object.fromEntries(files),
    ...Object.fromEntries(tokens.map((secret) => [tokenPath(secret), secret.value])),
  };
  const bytes = Object.values(given).reduce((sum, text) => sum + Buffer.byteLength(text), 0);
  if (bytes <= MAX_SECRET_BYTES) return { given };
  return { problem: `its context, prompt, variables and secrets have ${bytes} bytes, and a Secret holds 1 MiB` };
}

/** Arguments and variables go here, not in the pod's spec, where more people can read them. */
function startScript(command: string, args: string[], env: Record<string, string>, hasPrograms: boolean): string {
  const found = command.includes("/") ? `[ -f ${quote(command)} ] && [ -x ${quote(command)} ]` : "";
  return `cd ${MOUNTS.work} || exit
${Object.entries(env)
  .map(([name, value]) => `export ${name}=${quote(value)}`)
  .join("\n")}
${hasPrograms ? `export PATH="${inPod(FILES.given)}/bin:$PATH"` : ""}
# A volume belongs to root, and git refuses a repository in another user's folder.
set -- "\${GIT_CONFIG_COUNT:-0}"
export "GIT_CONFIG_KEY_$1=safe.directory" "GIT_CONFIG_VALUE_$1=${MOUNTS.work}" "GIT_CONFIG_COUNT=$(($1 + 1))"
${found || `command -v ${quote(command)} >/dev/null`} || { ${NOTE_NO_COMMAND}; exit 127; }
exec ${[command, ...args].map(quote).join(" ")}
`;
}
