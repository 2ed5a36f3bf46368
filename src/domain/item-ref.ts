import { basename } from "node:path";
import type { SourceConfig } from "./config/types.ts";
import { Refusal } from "./errors.ts";
import { itemKey } from "./item.ts";

interface Reading {
  number: string;
  fits(source: SourceConfig): boolean;
}

const NUMBER = /^#?(\d{1,15})$/;
const KEY = /^[\w-]+:(?:0|[1-9]\d*)$/;
const WITH_SOURCE = /^([A-Za-z0-9][\w-]*):(?!\/\/)(.+)$/;
const WITH_REPOSITORY = /^([\w.-]+\/[\w.-]+)#(\d{1,15})$/;
/** Any host, for GitHub Enterprise. A copied address often goes on with a tab or a comment's anchor. */
const GITHUB_URL = /^https?:\/\/[^/]+\/([\w.-]+\/[\w.-]+)\/(?:issues|pull)\/(\d{1,15})(?:[/?#]|$)/i;
const FILE_NAME = /^(\d{1,15})(?:-.*)?\.md$/i;

/**
 * Finds the one source among `sources` that a typed or pasted reference points into. Of several that fit, those that
 * are not `preferred` drop out.
 */
export function resolveItemRef(
  ref: string,
  sources: SourceConfig[],
  preferred: string[] = [],
): { sourceId: string; itemId: string } {
  const refusal = (problem: string) =>
    new Refusal("manual_item_invalid_ref", `Item ${JSON.stringify(ref.slice(0, 200))} ${problem}`);

  const reading = readWithSource(ref.trim()) ?? read(ref.trim());
  if (!reading) {
    throw refusal("is not an item reference. Write 7, #7, <source>:7, owner/repo#7, its URL or its file name.");
  }
  const itemId = String(Number(reading.number));
  const possible = sources.filter(reading.fits);
  const likely = possible.filter(({ id }) => preferred.includes(id));
  const fitting = likely.length > 0 ? likely : possible;
  const [source] = fitting;
  if (!source) throw refusal(`is in none of these sources: ${sources.map(describe).join(", ") || "(none)"}.`);
  if (fitting.length > 1) {
    throw refusal(`is ambiguous. Write one of: ${fitting.map(({ id }) => `${id}:${itemId}`).join(", ")}.`);
  }
  return { sourceId: source.id, itemId };
}

/** A key is taken as it is, since its runs outlast the source in the config. */
export function itemKeyOfRef(ref: string, sources: SourceConfig[], preferred?: string[]): string {
  if (KEY.test(ref)) return ref;
  const { sourceId, itemId } = resolveItemRef(ref, sources, preferred);
  return itemKey(sourceId, itemId);
}

function readWithSource(ref: string): Reading | null {
  const [, sourceId, rest = ""] = WITH_SOURCE.exec(ref) ?? [];
  const reading = read(rest);
  return reading && { ...reading, fits: (source) => source.id === sourceId && reading.fits(source) };
}

function read(ref: string): Reading | null {
  const [, bare] = NUMBER.exec(ref) ?? [];
  if (bare) return { number: bare, fits: () => true };

  const [, repository, number] = WITH_REPOSITORY.exec(ref) ?? GITHUB_URL.exec(ref) ?? [];
  if (repository && number) {
    return {
      number,
      fits: (source) =>
        source.type === "github" && `${source.owner}/${source.repository}`.toLowerCase() === repository.toLowerCase(),
    };
  }

  const [name = "", folder = "."] = ref.split("/").reverse();
  const [, fileNumber] = FILE_NAME.exec(name) ?? [];
  if (!fileNumber) return null;
  return {
    number: fileNumber,
    fits: (source) => {
      if (source.type !== "files") return false;
      const own = basename(source.path);
      return folder === "." || folder === own || folder === encodeURIComponent(own);
    },
  };
}

function describe(source: SourceConfig): string {
  return `${source.id} (${source.type === "github" ? `${source.owner}/${source.repository}` : source.path})`;
}
