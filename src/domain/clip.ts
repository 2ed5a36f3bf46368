// Lengths are in UTF-16 units. No cut leaves half of a character, which JSON readers and GitHub may refuse.

export function firstOf(text: string, length: number): string {
  return text.length > length ? text.slice(0, Math.max(0, length)).replace(/[\ud800-\udbff]$/, "") : text;
}

export function lastOf(text: string, length: number): string {
  return text.length > length ? text.slice(text.length - length).replace(/^[\udc00-\udfff]/, "") : text;
}

/** At most `length` long, the ellipsis included. */
export function clip(text: string, length: number): string {
  return text.length > length ? `${firstOf(text, length - 1)}…` : text;
}
