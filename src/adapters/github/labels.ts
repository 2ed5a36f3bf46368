import type { ItemUpdate } from "../../domain/config/types.ts";
import type { CallOptions } from "../../domain/ports/source.ts";
import type { Client } from "./client.ts";
import { orNull } from "./failures.ts";
import { sameName, segment } from "./names.ts";

/**
 * Adds, then removes one by one: replacing the whole set would undo what others did meanwhile. Removing an absent
 * label is a 404, as is a lost issue, so the caller reads the item afterwards.
 */
export async function writeLabels(
  client: Client,
  issuePath: string,
  present: string[],
  { add, remove }: ItemUpdate["labels"],
  { signal }: CallOptions,
): Promise<{ labelsAdded: string[]; labelsRemoved: string[] }> {
  const has = (labels: string[], name: string) => labels.some((label) => sameName(label, name));
  const labelsAdded = add.filter((name, index) => !has(present, name) && !has(add.slice(0, index), name));
  const labelsRemoved = present.filter((name) => has(remove, name) && !has(add, name));

  const path = `${issuePath}/labels`;
  if (labelsAdded.length > 0) await client.request({ method: "POST", path, body: { labels: labelsAdded }, signal });
  for (const name of labelsRemoved) {
    await orNull(client.request({ method: "DELETE", path: `${path}/${segment(name)}`, signal }));
  }
  return { labelsAdded, labelsRemoved };
}
