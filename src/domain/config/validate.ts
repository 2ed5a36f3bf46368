import { type ArkError, type Type, type } from "arktype";
import type { Path, Place } from "./place.ts";
import { type Fault, faultOf, valueAt, withoutUnions } from "./schema-faults.ts";

/**
 * Reports what the schema turns down, and returns the rest of the file, so that its references can be checked in
 * the same pass. A refused list entry leaves a hole, which `map` and `forEach` skip: the others keep their index.
 */
export function validate<Schema extends Type<object>>(schema: Schema, root: Place): Partial<Schema["infer"]> {
  if (root.document.data === null) {
    root.damage.add([]);
    return {};
  }
  let faults = faultsOf(schema, root, root.document.data);
  if (faults.length === 0) return root.document.data;

  const explained = faults.filter((fault) => fault.explainsAll);
  for (const { spoils } of explained) root.damage.add(spoils);
  for (const fault of faults) {
    if (fault.explainsAll || !root.damage.covers(fault.path)) root.key(...fault.path).schemaError(fault.message);
  }

  // Through JSON, because YAML aliases share their values and a removal must hit only one of them.
  const usable = JSON.parse(JSON.stringify(root.document.data));
  let spoiled = faults.map((fault) => fault.spoils);
  while (spoiled.length > 0) {
    for (const path of spoiled) {
      root.damage.add(path);
      const holder = valueAt(usable, path.slice(0, -1));
      if (holder) Reflect.deleteProperty(holder, path.at(-1) ?? "");
    }
    // Removing a required key spoils the mapping around it in turn.
    spoiled = issuesOf(schema, usable)
      .map((issue) => [...issue.path] as Path)
      .filter((path) => path.length > 1 && typeof path.at(-1) === "string" && root.damage.covers(path))
      .map((path) => path.slice(0, -1))
      .filter((path) => valueAt(usable, path) !== undefined);
  }
  return usable;
}

function issuesOf(schema: Type<object>, data: unknown): ArkError[] {
  const result = schema(data);
  return result instanceof type.errors ? result.issues.flatMap(withoutUnions) : [];
}

function faultsOf(schema: Type<object>, root: Place, data: unknown): Fault[] {
  return issuesOf(schema, data).map((issue) => faultOf(issue, root, (path) => knownKeysAt(schema, data, path)));
}

interface JsonShape {
  $ref?: string;
  $defs?: Record<string, JsonShape>;
  anyOf?: JsonShape[];
  oneOf?: JsonShape[];
  const?: unknown;
  items?: JsonShape;
  properties?: Record<string, JsonShape>;
  additionalProperties?: JsonShape | boolean;
}

const jsonSchemas = new WeakMap<object, JsonShape>();

/** What JSON Schema cannot express, such as the range of a duration, is left to the loader. */
export function jsonSchemaOf(schema: Type<object>): JsonShape {
  const json = jsonSchemas.get(schema) ?? (schema.toJsonSchema({ fallback: ({ base }) => base }) as JsonShape);
  jsonSchemas.set(schema, json);
  return json;
}

/** arktype's issue for an unknown key does not say which keys it knows, so they are looked up in the JSON Schema. */
function knownKeysAt(schema: Type<object>, data: unknown, path: Path): string[] {
  const root = jsonSchemaOf(schema);
  const shapesFor = (shape: JsonShape | boolean | undefined, value: unknown): JsonShape[] => {
    if (typeof shape !== "object") return [];
    if (shape.$ref) return shapesFor(root.$defs?.[decodeURIComponent(shape.$ref.replace("#/$defs/", ""))], value);
    const branches = shape.anyOf ?? shape.oneOf;
    if (!branches) return [shape];
    return branches
      .flatMap((branch) => shapesFor(branch, value))
      .filter(({ properties }) => !properties?.type?.const || properties.type.const === valueAt(value, ["type"]));
  };

  let shapes = shapesFor(root, data);
  for (const [index, step] of path.entries()) {
    const value = valueAt(data, path.slice(0, index + 1));
    shapes = shapes.flatMap((shape) => {
      const named = shape.properties && Object.hasOwn(shape.properties, step) && shape.properties[step];
      return shapesFor(typeof step === "number" ? shape.items : named || shape.additionalProperties, value);
    });
  }
  return shapes.flatMap((shape) => Object.keys(shape.properties ?? {}));
}
