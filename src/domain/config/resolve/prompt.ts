// Prompts hold JSON and code, so unlike in other templates, a brace is literal unless it encloses one of our names.
import { literal } from "../../template.ts";
import { resemblesPlaceholder, isPlaceholder, placeholderProblem } from "../placeholders.ts";
import type { Place } from "../place.ts";
import type { WrittenAgent } from "../schema/execute.ts";
import type { WorkflowContext } from "./context.ts";
import { requireExactlyOne } from "./values.ts";

const BRACES = /\{\{ *([\w.-]{1,200}) *\}\}|\{ *([\w.-]{1,200}) *\}|[{}]/g;
const MOST_PROBLEMS = 20;

/** The prompt as an ordinary template. */
export function resolvePrompt(written: WrittenAgent, at: Place, context: WorkflowContext): string {
  requireExactlyOne(written, ["prompt", "prompt_file"], at);
  if (written.prompt_file === undefined) return templateOf(written.prompt ?? "", () => at.key("prompt"), context);

  const file = written.prompt_file.trim();
  const found = context.readPrompt(file);
  if (found.content === null || found.content.trim() === "") {
    at.key("prompt_file").error(`${file} ${found.content === null ? found.error : "is empty."}`);
    return "";
  }
  const text = found.content.replace(/\r\n?/g, "\n");
  return templateOf(text, (offset) => at.inFile(file, text.slice(0, offset).split("\n").length), context);
}

function templateOf(text: string, placeAt: (offset: number) => Place, { scope }: WorkflowContext): string {
  if (text.includes("\0"))
    placeAt(text.indexOf("\0")).error("must not contain a NUL character. Save it as UTF-8 text.");
  let problems = 0;
  return text
    .trimEnd()
    .replace(BRACES, (token, escaped: string | undefined, name: string | undefined, offset: number) => {
      if (escaped && (isPlaceholder(escaped) || resemblesPlaceholder(escaped))) return token;
      if (!name || !isMeant(name, token, text[offset - 1])) return literal(token);
      const problem = placeholderProblem(name, "prompt", scope);
      if (problem && problems++ < MOST_PROBLEMS)
        placeAt(offset).error(`${problem} To keep it as text, write {{${name}}}.`);
      return token;
    });
}

/** `{ timestamp }` and `${item.price}` are JavaScript. */
function isMeant(name: string, token: string, before: string | undefined): boolean {
  if (isPlaceholder(name)) return name.includes(".") || !token.includes(" ");
  return before !== "$" && resemblesPlaceholder(name);
}
