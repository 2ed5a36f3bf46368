import { messageOf } from "./errors.ts";

export interface Option {
  value: string;
  label: string;
}

export const MOST_OPTION_BYTES = 256 * 1024;
const MOST_OPTIONS = 500;
const LONGEST_OPTION = 200;

/** Reads what an `options_from` script printed: one option a line, or a JSON array. Throws if it is neither. */
export function parseOptions(output: string): Option[] {
  const text = output.trim();
  const entries: unknown[] = text.startsWith("[") ? parseArray(text) : text.split("\n").filter((line) => line.trim());
  const options = new Map<string, Option>();
  for (const [index, entry] of entries.entries()) {
    const { value, label = value } =
      typeof entry === "string" ? { value: entry.trim() } : ((entry ?? {}) as Partial<Option>);
    if (!isOptionText(value) || !isOptionText(label)) {
      throw new Error(`option ${index + 1} must be 1 to ${LONGEST_OPTION} characters on one line, or {value, label}`);
    }
    options.getOrInsert(value, { value, label });
  }
  if (options.size > MOST_OPTIONS) throw new Error(`it printed ${options.size} options; the limit is ${MOST_OPTIONS}`);
  return [...options.values()];
}

function parseArray(text: string): unknown[] {
  try {
    return JSON.parse(text) as unknown[];
  } catch (error) {
    throw new Error(`its output starts with "[" but is no JSON array: ${messageOf(error)}`, { cause: error });
  }
}

function isOptionText(text: unknown): text is string {
  return typeof text === "string" && text.length > 0 && text.length <= LONGEST_OPTION && !/\p{Cc}/u.test(text);
}
