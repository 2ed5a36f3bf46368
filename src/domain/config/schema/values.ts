// The schemas only check: they have no defaults and no conversions, which are the job of ../resolve.
// A description completes the sentence "must be …" in an error, and is what an editor shows for the key.
import { scope } from "arktype";
import { parseDuration } from "../../duration.ts";
import { holdsKnownSecret } from "../secret-text.ts";
import { parseSize } from "../size.ts";

/** Compiling a schema takes longer than interpreting it for a directory of files. */
export const SCHEMA_OPTIONS = { jitless: true } as const;

export const { type } = scope({}, SCHEMA_OPTIONS);

export interface NameRule {
  pattern: RegExp;
  expected: string;
}

export const ID: NameRule = {
  pattern: /^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$/,
  expected: 'an id: up to 64 of A-Z, a-z, 0-9, "_" and "-", starting with a letter or digit',
};
export const NAME: NameRule = {
  pattern: /^[A-Za-z_][A-Za-z0-9_-]*$/,
  expected: 'a name of A-Z, a-z, 0-9, "_" and "-", starting with a letter or "_"',
};
export const ENV_NAME: NameRule = {
  pattern: /^[A-Za-z_][A-Za-z0-9_]*$/,
  expected: "the name of an environment variable, such as MY_TOKEN",
};
export const FIELD_NAME: NameRule = {
  pattern: /^(?!\s)\P{Cc}+(?<!\s)$/u,
  expected: "a name without outer spaces or control characters",
};

export function matching(pattern: RegExp, expected: string) {
  return type(pattern).describe(expected);
}

export function textThat(expected: string, holds: (text: string) => boolean) {
  return type("string").narrow(holds).describe(expected);
}

export function durationThat(range: string, holds: (ms: number) => boolean) {
  return textThat(`a duration${range} with a unit (ms, s, m, h or d), such as 30s or 1h30m`, (text) => {
    const ms = parseDuration(text);
    return ms !== null && holds(ms);
  });
}

export const Id = matching(ID.pattern, ID.expected);
export const Text = matching(/\S/, "text that is not blank");
export const Title = matching(/^(?=.*\S).{1,80}$/, "a line of 1 to 80 characters");
export const Flag = type("boolean").describe("true or false");
export const Count = type("number.integer >= 1").narrow(Number.isSafeInteger).describe("a whole number from 1 up");
export const Dollars = type("number > 0")
  .narrow(Number.isFinite)
  .describe("a number of dollars above zero, such as 2.50");
export const Scalar = type("string | number | boolean").describe("text, a number, true or false");
export const Texts = type("string[]");
export const ScalarMap = type({ "[string]": Scalar });

export const Duration = durationThat("", () => true);
export const PositiveDuration = durationThat(" above zero", (ms) => ms > 0);
export const Size = textThat(
  "a size above zero with a unit (B, KB, MB or GB), such as 100MB",
  (text) => (parseSize(text) ?? 0) > 0,
);

export const EnvName = textThat(ENV_NAME.expected, (text) => ENV_NAME.pattern.test(text) && !holdsKnownSecret(text));
export const FilePath = textThat(
  'a path, absolute or relative to the config directory ("~" is not expanded)',
  (text) => /^\s*[^\s~]/.test(text) && !/\p{Cc}/u.test(text.trim()),
);
export const Command = textThat(
  'one executable: a path or a name on PATH, without "~" or placeholders, and with its arguments in `args`',
  (text) => /^(?!~)(?:[^\s/]+|[^\s/]*\/.*)$/.test(text.trim()) && !/\{[\w. ]+\}|\p{Cc}/u.test(text.trim()),
);

export function isHttpUrl(text: string): boolean {
  return /^https?:\/\/\S+$/i.test(text) && URL.canParse(text);
}

export const HttpUrl = textThat("a URL that starts with http:// or https:// and has no login in it", (text) => {
  return isHttpUrl(text) && !new URL(text).username && !new URL(text).password;
});
export const RepositoryName = matching(/^(?!\.\.?$)[\w.-]+$/, "a repository's name, without its owner");
