// Which news makes which data stale.
import type { News } from "./live.ts";

export type Topic = (news: News) => boolean;

const ofType =
  (...prefixes: string[]): Topic =>
  (news) =>
    prefixes.some((prefix) => news.type.startsWith(prefix));
const ofMachine =
  (...names: string[]): Topic =>
  (news) =>
    names.includes(news.payload.machine ?? "");
const either =
  (...topics: Topic[]): Topic =>
  (news) =>
    topics.some((topic) => topic(news));

export const topics = {
  anything: (): boolean => true,
  config: ofType("config."),
  runs: ofType("run.", "retention."),
  runStates: either(ofMachine("run"), ofType("retention.")),
  spend: either(ofMachine("run"), ofType("config.", "run.action"), (news) => news.payload.type === "usage"),
  repairs: either(ofType("block.", "run.action", "notification"), ofMachine("hook-chain")),
  planning: ofType("actor.", "block.", "system.", "config.", "overrides."),
  items: either(ofMachine("source", "run"), ofType("config.")),
  /** Reading an item may cost GitHub quota, so other items' runs do not count. */
  item: (key: string): Topic =>
    either(
      (news) => news.payload.actorId === `source:${key.split(":")[0]}`,
      ofType("item.", "block.", "config.", "overrides."),
    ),
  run: (id: string): Topic => either((news) => news.payload.runId === id, ofType("block.")),
};
