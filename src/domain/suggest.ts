import { distance } from "fastest-levenshtein";

/** A sentence to append to an error message, or `""` if nothing known is close. */
export function didYouMean(word: string, known: Iterable<string>): string {
  const typed = word.toLowerCase();
  let best: string | null = null;
  // Two swapped letters are two edits.
  let limit = typed.length < 4 ? 1 : Math.max(2, Math.floor(typed.length / 3));
  for (const candidate of known) {
    if (Math.abs(candidate.length - typed.length) > limit) continue;
    const edits = distance(typed, candidate.toLowerCase());
    if (edits > limit) continue;
    best = candidate;
    limit = edits - 1;
  }
  return best === null ? "" : ` Did you mean "${best}"?`;
}
