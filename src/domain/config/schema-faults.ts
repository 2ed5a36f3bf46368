// Turns arktype's issues into messages in the words of someone who writes YAML.
import type { ArkError } from "arktype";
import { clip } from "../clip.ts";
import { didYouMean } from "../suggest.ts";
import { flatResourceProblem, KUBERNETES_RESOURCE_KEYS } from "./flat-resources.ts";
import type { Path, Place } from "./place.ts";
import { maskSecrets } from "./secret-text.ts";
import { unsupportedAt } from "./unsupported.ts";

const MAX_SHOWN_LENGTH = 60;

export interface Fault {
  path: Path;
  message: string;
  /** The value that cannot be used because of it. A missing key takes its whole mapping with it. */
  spoils: Path;
  /** Other faults within `spoils` follow from this one. */
  explainsAll?: boolean;
}

export function valueAt(data: unknown, path: Path): unknown {
  return path.reduce((value, step) => (value as Record<string | number, unknown> | undefined)?.[step], data);
}

/** Of a union's branches, only the one that the value was meant for has anything useful to say. */
export function withoutUnions(issue: ArkError): ArkError[] {
  if (issue.code !== "union") return [issue];
  const stepType = Array.isArray(issue.data) ? "number" : "string";
  const inner = issue.errors.flatMap(withoutUnions).filter(({ path }) => typeof path[issue.path.length] === stepType);
  return inner.length > 0 ? inner : [issue];
}

export function faultOf(issue: ArkError, data: unknown, root: Place, knownKeysAt: (path: Path) => string[]): Fault {
  const path = [...issue.path] as Path;
  const parent = path.slice(0, -1);

  // arktype takes a list for a mapping whose keys are "0", "1" and so on.
  const listAt = path.findIndex(
    (step, at) => typeof step === "string" && Array.isArray(valueAt(data, path.slice(0, at))),
  );
  if (listAt >= 0) {
    const list = path.slice(0, listAt);
    const fix = knownKeysAt(list).includes("all") ? " Put the list under `all:` or `any:`." : "";
    return { path: list, spoils: list, message: `must be a mapping of keys to values, not a list.${fix}` };
  }
  const key = String(path.at(-1));
  const isForPod = parent.join(".") === "execute.resources" && valueAt(data, ["execute", "type"]) === "kubernetes";
  if (isForPod && !KUBERNETES_RESOURCE_KEYS.includes(key))
    return { path, spoils: path, message: flatResourceProblem(key) };
  if (issue.code === "undeclared") {
    return { path, spoils: path, message: unsupportedAt(path) ?? unknownKey(key, knownKeysAt(parent)) };
  }

  const value = valueAt(data, path);
  const expected = issue.expected
    .replace(/an object$/, () =>
      knownKeysAt(path).length > 0 ? `a mapping (${knownKeysAt(path).join(", ")})` : "a mapping",
    )
    .replace("an object", "a mapping")
    .replace("an array", "a list");
  if (value === undefined) {
    return {
      path,
      spoils: parent.length > 0 && typeof path.at(-1) === "string" ? parent : path,
      message: `is missing. It must be ${expected}.`,
    };
  }
  const unsupported = typeof value === "string" && unsupportedAt(path, value);
  if (unsupported) return { path, spoils: parent, message: unsupported, explainsAll: true };
  if (value === null) {
    const message = `has no value. It must be ${expected}. A value that starts with "#" needs quotes.`;
    return { path, spoils: path, message };
  }
  const at = root.key(...path);
  if (/^(min|max|exact)Length$/.test(issue.code)) return { path, spoils: path, message: `${issue.message}.` };
  return { path, spoils: path, message: `must be ${expected}${found(value, at)}.${fixFor(value, expected, at)}` };
}

function unknownKey(key: string, known: string[]): string {
  if (key === "true" && known.includes("on"))
    return 'unknown key. A YAML 1.1 tool has turned "on" into "true": write "on".';
  if (/^[\w.]+:\S/.test(key)) return 'unknown key. Put a space after the ":".';
  return `unknown key.${didYouMean(key, known) || ` The keys here are: ${known.join(", ")}.`}`;
}

function found(value: unknown, at: Place): string {
  if (typeof value === "object") return Array.isArray(value) ? ", not a list" : ", not a mapping";
  // Where a secret's name or address belongs, people paste the secret itself.
  if (/(env|url|_file)$/.test(String(at.path.at(-1))) || at.path.includes("headers_env")) return "";
  if (typeof value !== "string") return `, not ${at.asText(value as number | boolean)}`;
  return `, not ${JSON.stringify(clip(maskSecrets(value), MAX_SHOWN_LENGTH))}`;
}

function fixFor(value: unknown, expected: string, at: Place): string {
  if (expected === "a list") return " Put it in [ ], or start each entry with a dash.";
  const wantsText = /^(a string|text|an id|a path|one executable|a line|the login|a repository)/.test(expected);
  if (typeof value === "string") {
    if (/^(a number|a whole number|a port)/.test(expected) && /^\d+(\.\d+)?$/.test(value)) return " Remove the quotes.";
    const choices = expected.startsWith('"') ? [...expected.matchAll(/"([^"]+)"/g)] : [];
    return didYouMean(
      value,
      choices.map(([, choice = ""]) => choice),
    );
  }
  if (!wantsText || Array.isArray(value)) return "";
  if (typeof value !== "object") return ` Put it in quotes: "${at.asText(value as number | boolean)}".`;
  const [[key, inner] = []] = Object.entries(value ?? {});
  return inner === null ? ` Put a placeholder in quotes: "{${key}}".` : ' Text with ": " in it needs quotes.';
}
