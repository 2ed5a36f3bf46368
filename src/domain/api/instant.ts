const ISO_INSTANT = /^(\d{4}-\d\d-\d\d)(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d))?$/;

export const INSTANT_FORMAT = "an ISO time with its offset, such as 2026-03-29T01:00:00Z";

/** Epoch ms. A time without an offset is refused, since its meaning would depend on the host's zone. */
export function parseInstant(text: string): number | null {
  const day = ISO_INSTANT.exec(text)?.[1];
  const instant = Date.parse(text);
  if (day === undefined || Number.isNaN(instant)) return null;
  // Date.parse rolls 30 February over into March.
  return new Date(day).toISOString().startsWith(day) ? instant : null;
}
