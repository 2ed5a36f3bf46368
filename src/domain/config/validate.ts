import { type Type, type } from "arktype";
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

  // Through JSON, because YAML aliases share their values and a removal must hit only one of them.
  const usable = JSON.parse(JSON.stringify(root.document.data));
  while (faults.length > 0) {
    report(faults, root);
    for (const { spoils } of faults) {
      root.damage.add(spoils);
      const holder = valueAt(usable, spoils.slice(0, -1));
      if (holder) Reflect.deleteProperty(holder, spoils.at(-1) ?? "");
    }
    // Removing a required key spoils the mapping around it in turn.
    faults = faultsOf(schema, root, usable).filter(({ spoils }) => valueAt(usable, spoils) !== undefined);
  }
  return usable;
}

function report(faults: Fault[], root: Place): void {
  const fresh = faults.filter(({ path }) => !root.damage.covers(path));
  for (const { explainsAll, spoils } of fresh) if (explainsAll) root.damage.add(spoils);
  for (const { explainsAll, path, message } of fresh) {
    if (explainsAll || !root.damage.covers(path)) root.key(...path).schemaError(message);
  }
}

function faultsOf(schema: Type<object>, root: Place, data: unknown): Fault[] {
  const result = schema(data);
  if (!(result instanceof type.errors)) return [];
  const keysAt = (path: Path) => knownKeysAt(schema, data, path);
  return result.issues.flatMap((issue) => {
    const faults = withoutUnions(issue).map((inner) => faultOf(inner, data, root, keysAt));
    // A union tells only of its first fault, so none of its value can be relied on.
    return issue.code === "union" ? faults.map((fault) => ({ ...fault, spoils: [...issue.path] as Path })) : faults;
  });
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
  return jsonSchemas.getOrInsertComputed(
    schema,
    () => schema.toJsonSchema({ fallback: ({ base }) => base }) as JsonShape,
  );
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
