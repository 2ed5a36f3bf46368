/** The rules of git-check-ref-format, and what would pass for an option or for another ref. */
const FAULTS: [RegExp, string][] = [
  [/^$/, "is empty"],
  [/[\s\p{Cc}]/u, "has a space or a control character"],
  [/[~^:?*[\\]|\.\.|@\{/, "has one of ~ ^ : ? * [ \\ .. @{"],
  [/^[-/]|[/.]$|\/\//, "starts with - or /, ends with / or a dot, or has //"],
  [/(^|\/)\.|\.lock(\/|$)/, "has a part that starts with a dot or ends with .lock"],
  [/^(HEAD|@)$/, "is reserved by git"],
  [/^refs\//, "starts with refs/ (give the short name)"],
  [/^.{241}/, "is longer than 240 characters"],
];

/** Says what keeps a name from being that of a branch or a tag. */
export function refNameFault(name: string): string | undefined {
  return FAULTS.find(([pattern]) => pattern.test(name))?.[1];
}
