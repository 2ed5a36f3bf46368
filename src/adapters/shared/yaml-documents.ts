import {
  Composer,
  type Document,
  type DocumentOptions,
  Lexer,
  type ParseOptions,
  Parser,
  type SchemaOptions,
} from "yaml";

export const MAX_YAML_DEPTH = 64;
/** Beside the open collections, the parser's stack holds the document and the current value. */
const MAX_STACK = MAX_YAML_DEPTH + 2;

/**
 * Like the library's `parseAllDocuments`, but it gives up where the text nests too deep, and gives that offset. The
 * library would go on until the call stack overflows, and V8 aborts the process if that happens within a regex.
 */
export function parseDocuments(
  text: string,
  options: ParseOptions & DocumentOptions & SchemaOptions = {},
): Document.Parsed[] | { tooDeepAt: number } {
  options.lineCounter?.addNewLine(0);
  const parser = new Parser(options.lineCounter?.addNewLine);
  const tokens = [];
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) tokens.push(token);
    if (parser.stack.length > MAX_STACK) return { tooDeepAt: parser.offset };
  }
  return [...new Composer(options).compose([...tokens, ...parser.end()], true, text.length)];
}
