import Anser from "anser";
import { useMemo } from "preact/hooks";
import { asText } from "../ui/format.ts";
import { patternOf } from "./log-pages.ts";

const EVENT_PREFIX = "@@ADISPATCH_EVENT ";

/** Titles and hyperlinks for a terminal. */
// oxlint-disable-next-line no-control-regex
const OPERATING_SYSTEM_COMMAND = /\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)/g;

/** A progress bar redraws its line after a carriage return, so only what came last is shown. */
const lastDrawn = (line: string) => line.split("\r").findLast(Boolean) ?? "";

/** A worker's event is shown as a quiet note. */
function asNote(line: string): string {
  if (!line.startsWith(EVENT_PREFIX)) return line;
  try {
    return `\x1b[90m▸ ${Object.values(JSON.parse(line.slice(EVENT_PREFIX.length)))
      .map(asText)
      .join(": ")}\x1b[0m`;
  } catch {
    return line;
  }
}

export function AnsiText({ text, needle }: { text: string; needle: string }) {
  return useMemo(() => {
    const plain = text.replace(OPERATING_SYSTEM_COMMAND, "").split("\n").map(lastDrawn).map(asNote).join("\n");
    const pattern = needle && patternOf(needle);
    const marked = (content: string) =>
      pattern ? content.split(pattern).map((part, index) => (index % 2 ? <mark>{part}</mark> : part)) : content;
    const parts = Anser.ansiToJson(plain, { use_classes: true, remove_empty: true });
    return (
      <>
        {parts.map(({ content, fg, bg, fg_truecolor, bg_truecolor, decorations }) => (
          <span
            class={decorations.join(" ")}
            style={{ color: colourOf(fg, fg_truecolor), background: colourOf(bg, bg_truecolor) }}
          >
            {marked(content)}
          </span>
        ))}
      </>
    );
  }, [text, needle]);
}

/** The sixteen named colours come from the style sheet; 16 to 255 are xterm's colour cube and greys. */
function colourOf(name: string | null, trueColour: string | null): string | undefined {
  if (!name) return undefined;
  if (name === "ansi-truecolor") return `rgb(${trueColour})`;
  const index = Number(name.split("palette-")[1]);
  if (Number.isNaN(index)) return `var(--${name.replace("bright-black", "grey").replace("bright-", "")})`;
  const level = (step: number) => (step === 0 ? 0 : 55 + 40 * step);
  const channels = [36, 6, 1].map((weight) =>
    index >= 232 ? 8 + 10 * (index - 232) : level(Math.floor((index - 16) / weight) % 6),
  );
  return `rgb(${channels.join(" ")})`;
}
