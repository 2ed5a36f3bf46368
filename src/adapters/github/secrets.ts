import { readFile } from "node:fs/promises";
import type { SecretPlace } from "../../domain/config/types.ts";
import { messageOf, SourceError } from "../../domain/errors.ts";

export type Secrets = ReturnType<typeof createSecrets>;

export function placeName(place: SecretPlace): string {
  return "env" in place ? `the environment variable ${place.env}` : `the file ${place.file}`;
}

/** Reads secret values, and keeps track of them for redaction. */
export function createSecrets(env: NodeJS.ProcessEnv) {
  const known = new Set<string>();

  async function valueAt(place: SecretPlace, purpose: string): Promise<string | undefined> {
    if ("env" in place) return Object.hasOwn(env, place.env) ? env[place.env] : undefined;
    try {
      // The line end is the editor's, not the secret's.
      return new TextDecoder().decode(await readFile(place.file)).replace(/\r?\n$/, "");
    } catch (error) {
      throw new SourceError("auth", `Cannot read ${purpose} from ${placeName(place)}: ${messageOf(error)}.`);
    }
  }

  return {
    known,
    async read(place: SecretPlace, purpose: string): Promise<string> {
      const value = await valueAt(place, purpose);
      if (!value?.trim()) {
        const state = value === undefined ? "not set" : "empty";
        throw new SourceError("auth", `Cannot read ${purpose}: ${placeName(place)} is ${state}.`);
      }
      known.add(value);
      return value;
    },
  };
}

/** A key or token as people paste it: with space around it, in quotes, or with `\n` for its line ends. */
export function unwrapped(value: string): string {
  return value
    .trim()
    .replace(/^(["'])(.*)\1$/s, "$2")
    .replace(/(?:\\r)?\\n|\r\n/g, "\n")
    .trim();
}
