// The CLIs' streams change with every release, so a field that is missing or of another type counts as empty.
import { isObject, parseJson } from "../../domain/worker/json-text.ts";

export type Fields = Record<string, unknown>;

export const fieldsOf = (value: unknown): Fields => (isObject(value) ? value : {});
export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const textOf = (value: unknown): string => (typeof value === "string" ? value : "");

export function parseFields(text: string): Fields | null {
  const parsed = text.trimStart().startsWith("{") ? parseJson(text) : null;
  return parsed && "value" in parsed && isObject(parsed.value) ? parsed.value : null;
}

/** The text of a tool's result, which is a string or a list of content blocks. */
export function contentOf(content: unknown): string {
  const blocks = listOf(content).map(fieldsOf);
  return textOf(content) || blocks.map((block) => textOf(block.text) || `(${textOf(block.type)})`).join("\n");
}
