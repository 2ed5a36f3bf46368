// Features that other daemons with this config format have. They get an error of their own, not "unknown key".
import type { Path } from "./place.ts";

interface Unsupported {
  /** Matches the dotted path of a key, followed by `=value` when it is the value that is refused. */
  where: RegExp;
  feature: string;
  instead: string;
}

const REMOVE = "Remove it.";

const UNSUPPORTED: Unsupported[] = [
  { where: /^monitoring$/, feature: "Host monitoring", instead: REMOVE },
  { where: /^ui$/, feature: "Linking to other tools (ui.external_links)", instead: REMOVE },
  { where: /^(hub|workspaces)$/, feature: "The hub", instead: "Run one daemon for each config directory." },
  { where: /^(identities\.[^.]+|retention)\.ui_actions$/, feature: "Editing items from the UI", instead: REMOVE },
  {
    where: /^(retention\.artifacts|execute\.artifacts(_max_size)?|sources\.[^.]+\.type=artifacts)$/,
    feature: "Storing artifacts",
    instead: "Use `execute.keep` to save files with a run.",
  },
  {
    where: /^sources\.[^.]+\.type=git_files$/,
    feature: "The git_files source",
    instead: "Use `type: files` on a checkout.",
  },
  {
    where: /^(on_reply|reply_check|retention\.notification_threads|notifications\..*\.type=slack|on_.*\.type=notify)$/,
    feature: "The Slack bot",
    instead: "Use a webhook channel with `format: slack`, or a shell action.",
  },
];

export const UNSUPPORTED_FILES = { dashboard: "A custom dashboard", hub: "The hub" };

export function unsupportedMessage(feature: string, instead = REMOVE): string {
  return `${feature} is not supported. ${instead}`;
}

export function unsupportedAt(path: Path, value?: string): string | null {
  const where = path.join(".") + (value === undefined ? "" : `=${value}`);
  const found = UNSUPPORTED.find((entry) => entry.where.test(where));
  return found ? unsupportedMessage(found.feature, found.instead) : null;
}
