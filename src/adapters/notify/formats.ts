// A notification's text can quote strangers. In a chat it must stay text: no mention, no link under another name.
import { clip } from "../../domain/clip.ts";
import type { Channel } from "../../domain/config/types.ts";
import type { NotificationRecord } from "../../domain/records.ts";

/** Escaping at most doubles it, which with a link stays within Discord's 2,000. */
const MAX_TEXT = 800;
const MAX_LINK = 390;
const DISCORD_SUPPRESS_EMBEDS = 4;
const ADDRESS = "https?://[\\w./%#?=&:+-]+";
const ONLY_AN_ADDRESS = new RegExp(`^${ADDRESS}$`);
const ADDRESS_OR_MARKUP = new RegExp(`(${ADDRESS})|[\\\\*_~\`|<>[\\]#]`, "g");

export const FORMATS: Record<Channel["format"], (notification: NotificationRecord) => object> = {
  json: ({ id, eventType, createdAt, text, payload }) => ({
    source: "adispatchd",
    id,
    event: eventType,
    createdAt,
    text,
    payload,
  }),
  slack: (notification) => ({
    text: chatText(notification).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;"),
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
  }),
  discord: (notification) => ({
    content: chatText(notification).replace(ADDRESS_OR_MARKUP, (found, address) => address ?? `\\${found}`),
    allowed_mentions: { parse: [] },
    flags: DISCORD_SUPPRESS_EMBEDS,
  }),
};

function chatText({ text, payload }: NotificationRecord): string {
  // Other chats that take Slack's format, such as Mattermost, read a bare @name as a mention.
  const quiet = clip(text, MAX_TEXT).replaceAll("@", "@\u200b");
  const link = String((payload.pullRequest as { url?: string } | undefined)?.url ?? payload.sourceUrl);
  const addsLink = ONLY_AN_ADDRESS.test(link) && link.length <= MAX_LINK && !quiet.includes(link);
  return addsLink ? `${quiet}\n${link}` : quiet;
}
