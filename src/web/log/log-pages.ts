// The viewer holds one page of a log at a time, so a log's size never matters to the browser.
import { type Api, path, type QueryValues, request, withQuery } from "../data/api.ts";

const PAGE_BYTES = 64 * 1024;
const SCAN_BYTES = 1024 * 1024;
const KIB = 1024;

export interface LogName {
  runId: string;
  stream: Api.Log["stream"];
}

export interface LogPage {
  text: string;
  /** In bytes. */
  start: number;
  end: number;
  size: number;
}

const byteLength = (text: string) => new TextEncoder().encode(text).length;

function read({ runId, stream }: LogName, range: QueryValues): Promise<Api.Log> {
  return request("GET", withQuery(path`/runs/${runId}/logs`, { stream, ...range }));
}

/** Leaves a cut line to the neighbouring page, unless it is very long. */
function toPage({ data, offset, nextOffset, size }: Api.Log, cut: { start?: boolean; end?: boolean }): LogPage {
  const firstBreak = cut.start && offset > 0 ? data.indexOf("\n") : -1;
  const lastBreak = cut.end && nextOffset < size ? data.lastIndexOf("\n") : -1;
  const from = firstBreak < 4 * KIB ? firstBreak + 1 : 0;
  const to = lastBreak > Math.max(from, data.length - 4 * KIB) ? lastBreak + 1 : data.length;
  return {
    text: data.slice(from, to),
    start: offset + byteLength(data.slice(0, from)),
    end: nextOffset - byteLength(data.slice(to)),
    size,
  };
}

export const lastPage = async (log: LogName) => toPage(await read(log, { tail: PAGE_BYTES }), { start: true });

export const pageFrom = async (log: LogName, offset: number) =>
  toPage(await read(log, { offset, limit: PAGE_BYTES }), { end: true });

export async function pageUpTo(log: LogName, end: number): Promise<LogPage> {
  const offset = Math.max(0, end - PAGE_BYTES);
  return toPage(await read(log, { offset, limit: end - offset }), { start: true });
}

export const patternOf = (needle: string) => new RegExp(`(${RegExp.escape(needle)})`, "i");

/** Where the line of the next match begins. It reads on from `from` to the end, then from the top. */
export async function find(
  log: LogName,
  needle: string,
  from: number,
  goOn: (share: number) => boolean,
): Promise<number | null> {
  const pattern = patternOf(needle);
  let scanned = 0;
  for (const [start, stop] of [
    [from, Infinity],
    [0, from],
  ] as const) {
    for (let offset = start; offset < stop;) {
      const slice = await read(log, { offset, limit: SCAN_BYTES });
      const index = slice.data.search(pattern);
      if (index >= 0) {
        const lineStart = slice.data.lastIndexOf("\n", index) + 1;
        return slice.offset + byteLength(slice.data.slice(0, index - lineStart < 4 * KIB ? lineStart : index));
      }
      if (!goOn(Math.min(1, (scanned += slice.length) / slice.size))) return null;
      if (slice.eof) break;
      // The overlap finds a match that two reads would cut in half.
      offset = slice.nextOffset - 4 * KIB;
    }
  }
  return null;
}
