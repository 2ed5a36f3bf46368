import { type, type Type } from "arktype";
import type { H3Event } from "h3";
import { REQUESTS, type RequestName } from "../../domain/api/requests.ts";
import { messageOf, Refusal } from "../../domain/errors.ts";
import { didYouMean } from "../../domain/suggest.ts";
import { isObject, opensTooDeep, TOO_DEEP } from "../../domain/worker/json-text.ts";

export const MAX_BODY_BYTES = 1024 * 1024;
const MAX_KEYS = 100;

const schemas = new Map<RequestName, { check: Type; keys: string[] }>();

function schemaOf(name: RequestName) {
  return schemas.getOrInsertComputed(name, () => {
    const check = REQUESTS[name]() as Type<Record<string, unknown>>;
    return { check, keys: name === "Nothing" ? [] : check.props.map(({ key }) => String(key)) };
  });
}

export function invalidRequest(issues: { path: string; message: string }[]): Refusal {
  const summary = issues.map(({ path, message }) => `${path} ${message}`.trim()).join("; ");
  return new Refusal("invalid_request", `Invalid request: ${summary}`, { issues });
}

function validate(name: RequestName, input: object): unknown {
  const given = Object.keys(input);
  if (given.length === 0 && name === "Nothing") return input;
  if (given.length > MAX_KEYS) throw invalidRequest([{ path: "", message: `it has more than ${MAX_KEYS} keys` }]);
  const { check, keys } = schemaOf(name);
  const issues = given
    .filter((key) => !keys.includes(key))
    .map((key) => ({ path: key, message: `is not a known key.${didYouMean(key, keys)}` }));
  const result = check(input);
  if (result instanceof type.errors) {
    // An entry of a comma list has no name of its own in a query.
    for (const { path, message } of result.issues) issues.push({ path: String(path[0] ?? ""), message });
  }
  if (issues.length > 0) throw invalidRequest(issues);
  return result;
}

export function readQuery(event: H3Event, name: RequestName): unknown {
  if (event.url.search === "") return validate(name, {});
  const query = new Map<string, string>();
  for (const [key, value] of event.url.searchParams) {
    if (query.has(key)) throw invalidRequest([{ path: key, message: "is given twice" }]);
    query.set(key, value);
  }
  return validate(name, Object.fromEntries(query));
}

export async function readBody(event: H3Event, name: RequestName): Promise<unknown> {
  const body = parseJson(await readText(event));
  if (!isObject(body)) {
    throw invalidRequest([{ path: "", message: "the body must be a JSON object" }]);
  }
  return validate(name, body);
}

async function readText(event: H3Event): Promise<string> {
  try {
    return await event.req.text();
  } catch (error) {
    if ((error as { status?: number }).status !== 413) throw new Refusal("invalid_request", "The body was cut short.");
    // A client that is still sending reads the refusal only if the rest is taken off its hands.
    event.runtime?.node?.req.resume();
    throw new Refusal("payload_too_large", "The body is larger than 1 MiB.");
  }
}

function parseJson(text: string): unknown {
  if (opensTooDeep(text)) throw invalidRequest([{ path: "", message: `the body ${TOO_DEEP}` }]);
  try {
    // Trimming also drops a byte order mark.
    return JSON.parse(text.trim() || "{}");
  } catch (error) {
    throw new Refusal("invalid_json", `The body is not valid JSON: ${messageOf(error)}`);
  }
}
