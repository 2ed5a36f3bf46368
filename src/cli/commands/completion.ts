// The scripts only ask this program what fits, so they stay right after an upgrade.
import type { Command, Option } from "commander";
import type * as Api from "../../domain/api/replies.ts";
import { connect } from "../client.ts";
import { resolveDirs, type Context, type Exit } from "../context.ts";
import { daemonUrl } from "../flag-values.ts";
import { print } from "../output.ts";
import { shortId } from "../run-words.ts";

const PATIENCE_MS = 1000;

const SCRIPTS = {
  bash: `_adispatch() {
  local IFS=$'\\n'
  COMPREPLY=($("$1" completion bash -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _adispatch adispatch`,
  zsh: `#compdef adispatch
_adispatch() {
  local -a found=(\${(f)"$(\${words[1]} completion zsh -- "\${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
compdef _adispatch adispatch`,
  fish: `function __adispatch_complete
  set -l words (commandline -opc)
  set -l current (commandline -ct)
  adispatch completion fish -- $words[2..] "$current" 2>/dev/null; or __fish_complete_path "$current"
end
complete -c adispatch -f -a '(__adispatch_complete)'`,
};

/** With `words`, which end in the one being typed, it prints what that could be, and exits 1 if nothing fits. */
export async function completion(
  program: Command,
  context: Context,
  shell: keyof typeof SCRIPTS,
  words: string[],
): Exit {
  if (words.length === 0) return void process.stdout.write(`${SCRIPTS[shell]}\n`);
  const typed = words.at(-1)!;
  const fitting = (await candidates(program, context, words.slice(0, -1), typed)).filter(
    // The shells insert a candidate as it is.
    (word) => word.startsWith(typed) && /^[\w-]+$/.test(word),
  );
  print(...fitting);
  return fitting.length > 0 ? 0 : 1;
}

async function candidates(program: Command, context: Context, before: string[], typed: string): Promise<string[]> {
  let [command, position] = [program, 0];
  let awaitingValue: Option | undefined;
  const flags: Record<string, string> = {};
  const options = () => [...new Set([...command.options, ...program.options])];
  // bash makes three words of --name=value.
  for (const word of before.filter((it) => it !== "=")) {
    const inner = command.commands.find((it) => it.name() === word);
    if (awaitingValue) [flags[awaitingValue.attributeName()], awaitingValue] = [word, undefined];
    else if (word.startsWith("-"))
      awaitingValue = options().find((it) => it.required && [it.long, it.short].includes(word));
    else if (inner) command = inner;
    else position++;
  }

  // A daemon that is not there offers nothing.
  const ids = (kind: string) => idsOf(kind, context, flags).catch(() => []);
  if (awaitingValue) return awaitingValue.argChoices ?? ids(awaitingValue.name());
  if (typed.startsWith("-")) return [...options().map((option) => option.long!), "--help"];
  if (command.commands.length > 0) return command.commands.map((it) => it.name());
  const argument = command.registeredArguments[position];
  return argument ? (argument.argChoices ?? ids(argument.name())) : [];
}

async function idsOf(kind: string, context: Context, flags: Record<string, string>): Promise<string[]> {
  const get = async <Reply>(route: string) => {
    const client = await connect({
      ...context,
      ...resolveDirs(flags, process.env),
      url: flags.url && daemonUrl(flags.url),
    });
    return client.get<Reply>(route, {}, AbortSignal.timeout(PATIENCE_MS));
  };
  if (kind === "workflow") return Object.keys((await get<Api.Status>("/status")).usage.byWorkflow);
  if (kind === "view") return (await get<Api.ViewList>("/views")).views.map(({ id }) => id);
  return kind === "run" ? (await get<Api.RunList>("/runs")).runs.map(({ id }) => shortId(id)) : [];
}
