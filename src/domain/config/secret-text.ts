import { REDACTED } from "../worker/redaction.ts";

const SECRET_WORD = /(?:^|[_-])(?:token|secret|passw(?:or)?d|(?:api|private|access)[_-]?key|credentials?)(?:$|[_-])/i;
const POINTS_ELSEWHERE = /_(?:env|file|path)$/i;
const KNOWN_TOKEN = /\b(?:adt_|gh[pousr]_|github_pat_|xox[a-z]-|xapp-|sk-|eyJ)[\w.-]{16,}/g;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)/g;
const URL_LOGIN = /(?<=:\/\/)[^\s/@]+(?=@)/g;
// Chat services put the secret of an incoming webhook into its path.
const WEBHOOK_PATH = /(\burl["']?: +["']?https?:\/\/[^\s/]+\/)[^\s"',}]+/g;
const BLOCK_ENTRY = /^( *)["']?([\w-]+)["']?:(?: +[|>][^\n]*|(?= *\r?\n +[^\s#][^:\n]*$))\r?((?:\n\1 +[^\n]*)+)/gm;
const INLINE_ENTRY = /(?<![\w-])([\w-]+)(["']?: +|=)(?=[^\s{[|>#])/g;
const INLINE_VALUE = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\n]|'')*'|[^\r\n]*/y;

export function looksLikeSecretName(name: string): boolean {
  return SECRET_WORD.test(name) && !POINTS_ELSEWHERE.test(name);
}

export function holdsKnownSecret(text: string): boolean {
  return text.search(KNOWN_TOKEN) >= 0 || text.search(PRIVATE_KEY) >= 0;
}

/** Works on the text, not on parsed YAML, so that comments and files with syntax errors are covered too. */
export function maskSecrets(text: string): string {
  const masked = text
    .replace(PRIVATE_KEY, maskLines)
    .replace(KNOWN_TOKEN, REDACTED)
    .replace(URL_LOGIN, REDACTED)
    .replace(WEBHOOK_PATH, `$1${REDACTED}`);
  return maskInlineValues(maskBlockValues(masked));
}

/** Keeps the number of lines, so that the line numbers of problems still fit. */
function maskLines(text: string): string {
  return text.replace(/\S[^\r\n]*/g, REDACTED);
}

function maskBlockValues(text: string): string {
  return text.replace(BLOCK_ENTRY, (entry, _indent, name: string, body: string) =>
    looksLikeSecretName(name) ? entry.slice(0, -body.length) + maskLines(body) : entry,
  );
}

function maskInlineValues(text: string): string {
  let masked = "";
  let copiedUpTo = 0;
  for (const { 0: lead, 1: name = "", index } of text.matchAll(INLINE_ENTRY)) {
    if (index < copiedUpTo || !looksLikeSecretName(name)) continue;
    INLINE_VALUE.lastIndex = index + lead.length;
    masked += text.slice(copiedUpTo, INLINE_VALUE.lastIndex) + REDACTED;
    INLINE_VALUE.test(text);
    copiedUpTo = INLINE_VALUE.lastIndex;
  }
  return masked + text.slice(copiedUpTo);
}
