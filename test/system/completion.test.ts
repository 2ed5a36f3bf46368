// Presses Tab in the real shells.
import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { test } from "../support/e2e.ts";
import { entry } from "../support/project.ts";

/** Types `line`, a Tab and Enter into a shell on a terminal, and prints what the line has become. */
const TYPIST = `
zmodload zsh/zpty
zpty shell $1
zpty -w shell "$2; echo RE''ADY"
zpty -r shell seen '*READY*'
zpty -w shell "$3"$'\\t'"END"$'\\x01'"echo GO''T "
zpty -r shell seen '*GOT *END*'
print -r -- $seen
`;

const SET_UP = {
  bash: ["bash --norc", 'eval "$(adispatch completion bash)"'],
  zsh: ["zsh -f", 'bindkey -e; autoload -U compinit; compinit -u -D; eval "$(adispatch completion zsh)"'],
};

test.for(["bash", "zsh", "fish"])("%s completes commands, flags, values, ids and paths", async (shell, { project }) => {
  await project.start("--sample");
  symlinkSync(entry(), join(project.dir, "adispatch"));
  const env = {
    ...project.env,
    PATH: `${project.dir}:${project.env.PATH}`,
    TERM: "xterm",
    ADISPATCH_CONFIG_DIR: project.configDir,
    ADISPATCH_DATA_DIR: project.dataDir,
  };
  const options = { env, cwd: project.dir, encoding: "utf8", timeout: 30_000 } as const;
  const lastWord = (line) =>
    shell === "fish"
      ? execFileSync("fish", ["-c", "adispatch completion fish | source; complete -C $argv[1]", line], options).trim()
      : /GOT .* (\S+) END/.exec(execFileSync("zsh", ["-fc", TYPIST, "zsh", ...SET_UP[shell], line], options))[1];

  expect(lastWord("adispatch doct")).toBe("doctor");
  expect(lastWord("adispatch service install --dry")).toBe("--dry-run");
  expect(lastWord("adispatch logs 3fa8 --stream stde")).toBe("stderr");
  expect(lastWord("adispatch run gre")).toBe("greet");
  expect(lastWord("adispatch backup config/sour")).toBe("config/sources.yaml");
});
