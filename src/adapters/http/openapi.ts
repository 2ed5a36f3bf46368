// The API's OpenAPI description, made of the route tables and the schemas that they name.
import type { Type } from "arktype";
import * as Replies from "../../domain/api/replies.ts";
import { REQUESTS, type RequestName } from "../../domain/api/requests.ts";
import type { Route } from "./route.ts";

interface Shape {
  type?: string;
  properties?: Record<string, Shape>;
  required?: string[];
}

const PARAMETER = /(?:\*\*)?:(\w+)/g;
const REPLIES = new Map<string, Type>(Object.entries({ ...Replies }));
const WRITE_HEADER = { name: "X-Adispatch-Request", in: "header", required: true, schema: { const: "1" } };

export function describeApi(routes: Route[], version: string): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) {
    (paths[route.path.replace(PARAMETER, "{$1}")] ??= {})[route.method.toLowerCase()] = operationOf(route);
  }
  return {
    openapi: "3.1.0",
    info: { title: "adispatchd", version },
    // The empty alternative is a daemon without a login.
    security: [{ token: [] }, {}],
    paths,
    components: { schemas: replySchemas(), securitySchemes: { token: { type: "http", scheme: "bearer" } } },
  };
}

function operationOf({ method, path, role, query, body, reply, status = 200 }: Route): object {
  const words = path.replace("/api/v1", "").replace(PARAMETER, "by/$1").match(/\w+/g) ?? [];
  const inPath = [...path.matchAll(PARAMETER)].map(([, name]) => ({
    name,
    in: "path",
    required: true,
    schema: { type: "string" },
  }));
  const answer = { description: reply, content: REPLIES.has(reply) ? json(reference(reply)) : { [reply]: {} } };
  // A status that depends on the reply tells whether the daemon is ready.
  const statuses = typeof status === "number" ? [status] : [200, 503];
  return {
    operationId: method.toLowerCase() + words.map((word) => word[0]!.toUpperCase() + word.slice(1)).join(""),
    tags: words.slice(0, 1),
    ...(role === "public" ? { security: [] } : { description: `Needs the role ${role}.` }),
    parameters: [...inPath, ...(query ? queryParameters(query) : []), ...(method === "GET" ? [] : [WRITE_HEADER])],
    ...(body && { requestBody: requestBody(body) }),
    responses: {
      ...Object.fromEntries(statuses.map((code) => [code, answer])),
      default: { description: "A refusal or a failure", content: json(reference("ErrorReply")) },
    },
  };
}

function queryParameters(name: RequestName): object[] {
  const query = REQUESTS[name]() as Type<Record<string, unknown>>;
  const [written, parsed] = [shapeOf(query.in), shapeOf(query.out)];
  return Object.entries(written.properties ?? {}).map(([key, text]) => {
    // All of a query is text. What it is parsed into has the ranges.
    const value = parsed.properties?.[key];
    const schema = value?.type === "number" ? { ...value, type: "integer" } : value?.type === "array" ? value : text;
    return { name: key, in: "query", required: written.required?.includes(key) ?? false, explode: false, schema };
  });
}

function requestBody(name: RequestName): object {
  const shape = shapeOf((REQUESTS[name]() as Type).in);
  return { required: shape.required !== undefined, content: json({ ...shape, additionalProperties: false }) };
}

/** arktype writes a schema out in full wherever it is used. A reference gives a generated client one type for it. */
function replySchemas(): Record<string, Shape> {
  const shapes = [...REPLIES].map(([name, schema]) => [name, shapeOf(schema)] as const);
  const names = new Map(shapes.map(([name, shape]) => [JSON.stringify(shape), name]));
  const linked = (key: string, value: Shape | null) => {
    const name = key !== "" && value?.properties && names.get(JSON.stringify(value));
    return name ? reference(name) : value;
  };
  return Object.fromEntries(shapes.map(([name, shape]) => [name, JSON.parse(JSON.stringify(shape, linked))]));
}

function shapeOf(schema: Pick<Type, "toJsonSchema">): Shape {
  return schema.toJsonSchema({ dialect: null, fallback: ({ base }) => base }) as Shape;
}

const reference = (name: string) => ({ $ref: `#/components/schemas/${name}` });
const json = (schema: object) => ({ "application/json": { schema } });
