import { InvalidArgumentError } from "commander";
import { parseHttpUrl } from "../domain/api/address.ts";
import { INSTANT_FORMAT, parseInstant } from "../domain/api/instant.ts";
import { parseDuration } from "../domain/duration.ts";

function invalid(expected: string): never {
  throw new InvalidArgumentError(`It must be ${expected}.`);
}

export function integer(min: number, max: number): (text: string) => number {
  return (text) =>
    /^\d+$/.test(text) && Number(text) >= min && Number(text) <= max
      ? Number(text)
      : invalid(`a whole number from ${min} to ${max}`);
}

export function decimal(text: string): number {
  return /^-?\d{1,15}(\.\d+)?$/.test(text) ? Number(text) : invalid("a number, such as 10 or -2.5");
}

export function commaList(text: string): string[] {
  const entries = text.split(",").map((entry) => entry.trim());
  return entries.includes("") ? invalid("one value, or several with commas between them") : entries;
}

export function someOf(choices: readonly string[]): (text: string) => string[] {
  return (text) => {
    const entries = commaList(text);
    return entries.every((it) => choices.includes(it)) ? entries : invalid(`one or more of ${choices.join(", ")}`);
  };
}

export function plainName(text: string): string {
  return /^\w[\w.-]{0,63}$/.test(text) ? text : invalid('a name of letters, digits, ".", "_" and "-"');
}

export function duration(text: string): number {
  return parseDuration(text) ?? invalid("a duration with its unit, such as 30s, 10m or 1h30m");
}

export function instant(text: string): number {
  return parseInstant(text) ?? invalid(INSTANT_FORMAT);
}

export function pastTime(text: string): string {
  const isValid = (parseDuration(text) ?? parseInstant(text)) !== null;
  return isValid ? text : invalid(`a duration such as 12h, or ${INSTANT_FORMAT}`);
}

export function daemonUrl(text: string): string {
  const { origin, pathname } =
    parseHttpUrl(text.includes("://") ? text : `http://${text}`) ?? invalid("an address such as http://127.0.0.1:8787");
  return origin + pathname.replace(/(\/api\/v1)?\/*$/, "");
}

export function githubRepository(text: string): { owner: string; repository: string } {
  const path = text.trim().replace(/^(https?:\/\/|git@)?github\.com[/:]|(\.git)?\/?$/gi, "");
  const [, owner, repository] = /^(\w[\w-]*)\/(?!\.\.?$)([\w.-]+)$/.exec(path) ?? [];
  return owner && repository ? { owner, repository } : invalid("OWNER/REPO, such as acme/app");
}

export function parameter(text: string, earlier: [string, string][] = []): [string, string][] {
  const equals = text.indexOf("=");
  if (equals < 1) invalid("name=value");
  const name = text.slice(0, equals);
  if (earlier.some(([other]) => other === name)) invalid("given once");
  return [...earlier, [name, text.slice(equals + 1)]];
}
