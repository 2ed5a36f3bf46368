import { looksLikeSecretName, maskSecrets } from "../../domain/config/secret-text.ts";
import { REDACTED } from "../../domain/worker/redaction.ts";

/** A copy of part of the config, without the secrets that someone typed straight into it. */
export function masked<Value>(value: Value): Value {
  const json = JSON.stringify(value, (key, it: unknown) => {
    if (typeof it === "string") return maskSecrets(it);
    return (key === "env" || key === "vars") && typeof it === "object" && it !== null ? maskByName(it) : it;
  });
  return JSON.parse(json) as Value;
}

function maskByName(values: object): object {
  return Object.fromEntries(
    Object.entries(values).map(([name, it]) => [
      name,
      typeof it === "string" && looksLikeSecretName(name) ? REDACTED : it,
    ]),
  );
}
