import * as fc from "fast-check";
import { expect, test } from "vitest";
import { FORMATS } from "../../src/adapters/notify/formats.ts";

const LINK = "https://github.com/acme/my_app/pull/7";
const hostile = fc
  .array(
    fc.constantFrom(
      "<!channel>",
      "<@U123>",
      "@everyone",
      "<@&1>",
      "[safe](https://a.example)",
      "\\",
      "😀".repeat(99),
      "&lt;",
    ),
    { size: "large", maxLength: 300 },
  )
  .map((parts) => ({ text: parts.join(""), payload: { sourceUrl: parts.length % 2 ? parts.join("") : LINK } }));

test("no text pings anyone or disguises a link, and none is too long for Discord", async () => {
  await fc.assert(
    fc.property(hostile, (notification) => {
      expect(FORMATS.slack(notification).text).not.toMatch(/[<>]|@\w/);
      const { content, allowed_mentions } = FORMATS.discord(notification);
      expect(allowed_mentions).toEqual({ parse: [] });
      expect(content.replace(/\\./g, "")).not.toMatch(/[<[\]]|@\w/);
      expect([content.length <= 2000, content.isWellFormed()]).toEqual([true, true]);
    }),
    { seed: 1 },
  );
});

test("a chat message reads as written, and links to the pull request or else the item, once", () => {
  const opened = { text: "a_b & c", payload: { sourceUrl: "https://example.com/1", pullRequest: { url: LINK } } };
  expect(FORMATS.slack(opened)).toMatchObject({ text: `a_b &amp; c\n${LINK}`, mrkdwn: false });
  expect(FORMATS.discord(opened).content).toBe(`a\\_b & c\n${LINK}`);
  expect(FORMATS.slack({ text: `See ${LINK}`, payload: { sourceUrl: LINK } }).text).toBe(`See ${LINK}`);
  expect(FORMATS.slack({ text: "Hi", payload: { sourceUrl: "file:///1.md" } }).text).toBe("Hi");
});
