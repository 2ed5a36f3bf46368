type Part = string | { name: string };
type Values = Record<string, string | null | undefined>;

const BRACES = /\{\{|\}\}|\{([^{}]*)\}|[{}]/g;
const MAX_SEGMENT_LENGTH = 128;

export function parseTemplate(text: string): { parts: Part[] } | { problem: string } {
  const parts: Part[] = [];
  let plain = "";
  let position = 0;
  for (const { 0: token, 1: inner, index } of text.matchAll(BRACES)) {
    plain += text.slice(position, index);
    position = index + token.length;
    const name = inner?.trim();
    if (name) {
      if (plain) parts.push(plain);
      parts.push({ name });
      plain = "";
    } else if (token === "{{" || token === "}}") {
      plain += token.charAt(0);
    } else {
      const what = inner === undefined ? `lone "${token}"` : "empty placeholder";
      return { problem: `${what} at character ${index + 1}. Write "{{" and "}}" for literal braces.` };
    }
  }
  plain += text.slice(position);
  if (plain) parts.push(plain);
  return { parts };
}

/** Each name once. A malformed template has none. */
export function placeholdersOf(text: string): string[] {
  const parsed = parseTemplate(text);
  if ("problem" in parsed) return [];
  return [...new Set(parsed.parts.flatMap((part) => (typeof part === "string" ? [] : part.name)))];
}

/** A template that renders as exactly this text. */
export function literal(text: string): string {
  return text.replace(/[{}]/g, "$&$&");
}

/** Values go in as they are and are never expanded again. A missing one is empty. */
export function renderTemplate(text: string, values: Values): string {
  return render(text, values, (value) => value ?? "");
}

/** Every value but the base directory becomes one harmless path segment, since it may be a stranger's title. */
export function renderWorkingDirectory(text: string, values: Values): string {
  return render(text, values, (value, name) => {
    if (value == null) throw new Error(`working_directory needs {${name}}, which has no value for this run.`);
    return name === "workspace.base_dir" ? value : safeSegment(value);
  });
}

function render(text: string, values: Values, fill: (value: Values[string], name: string) => string): string {
  const parsed = parseTemplate(text);
  if ("problem" in parsed) throw new Error(`Template ${JSON.stringify(text)}: ${parsed.problem}`);
  const valueOf = (name: string) => (Object.hasOwn(values, name) ? values[name] : undefined);
  return parsed.parts.map((part) => (typeof part === "string" ? part : fill(valueOf(part.name), part.name))).join("");
}

function safeSegment(value: string): string {
  const segment = value.replace(/[^A-Za-z0-9._@+=,-]/gu, "_").slice(0, MAX_SEGMENT_LENGTH);
  return /^\.*$/.test(segment) ? "_".repeat(segment.length || 1) : segment;
}
