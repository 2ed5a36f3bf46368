import { useEffect, useRef } from "preact/hooks";
import type { Api } from "../data/api.ts";

export type Problem = Api.Validation["errors"][number] & { tone: "bad" | "warn" };

export function FileText({ text, problems }: { text: string; problems: Problem[] }) {
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => box.current!.querySelector(".problem")?.scrollIntoView({ block: "nearest" }), [problems.length]);
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
  const problemsAt = (line: number) => problems.filter((it) => Math.min(it.line ?? 0, lines.length) === line);
  const notes = (line: number) =>
    problemsAt(line).map(({ tone, path, message }) => (
      <p class={`problem ${tone}`}>
        <strong>{path}</strong> {message}
      </p>
    ));
  return (
    <div ref={box} class="source">
      {notes(0)}
      {lines.map((line, index) => (
        <>
          <div class={`line ${problemsAt(index + 1)[0]?.tone ?? ""}`} data-line={index + 1}>
            <Line text={line} />
          </div>
          {notes(index + 1)}
        </>
      ))}
    </div>
  );
}

/** Sets off comments and leading keys, which is enough to find one's way. */
function Line({ text }: { text: string }) {
  if (text.trimStart().startsWith("#")) return <code class="muted">{text}</code>;
  const key = /^[\s-]*[\w.-]+:(?=\s|$)/.exec(text)?.[0] ?? "";
  return (
    <code>
      <span class="toned active">{key}</span>
      {text.slice(key.length)}
    </code>
  );
}
