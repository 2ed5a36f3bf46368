import { basename, delimiter, dirname, isAbsolute, relative } from "node:path";
import { resolveDirs } from "./context.ts";
import type { Dirs } from "./local.ts";

/** A command that the user can paste into another terminal: it calls this same program on the same directories. */
export function commandLine(context: Dirs & { url?: string }, ...args: string[]): string {
  const { configDir, dataDir, url } = context;
  const flags = [
    ...(configDir === resolveDirs({}, {}).configDir ? [] : ["--config-dir", shortPath(configDir)]),
    ...(dataDir === resolveDirs({ configDir }, {}).dataDir ? [] : ["--data-dir", shortPath(dataDir)]),
  ];
  return shellWords([...launcher(), ...args, ...(url ? ["--url", url] : flags)]);
}

export function shellWords(words: string[]): string {
  return words.map(quoted).join(" ");
}

export function shortPath(path: string): string {
  const inside = relative(process.cwd(), path);
  return inside.startsWith("..") || isAbsolute(inside) ? path : inside || ".";
}

function launcher(): string[] {
  const script = process.argv[1] ?? "adispatch";
  // npm and npx add folders to the PATH that the user's own shell does not have.
  const onPath = !process.env.npm_command && process.env.PATH?.split(delimiter).includes(dirname(script));
  if (onPath) return [basename(script)];
  return ["node", shortPath(script)];
}

function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
