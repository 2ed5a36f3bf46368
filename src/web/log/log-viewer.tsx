import { ArrowDownToLine, ArrowUpToLine, Download, TextWrap } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { API, type Api, path } from "../data/api.ts";
import { bytes } from "../ui/format.ts";
import { AnsiText } from "./ansi-text.tsx";
import { find, type LogName, pageFrom, pageUpTo } from "./log-pages.ts";
import { useLog } from "./use-log.ts";
import "./log.css";

const STREAMS = ["stdout", "stderr"] as const;

export function LogViewer({ run }: { run: Api.RunDetail }) {
  // The cause of a crash is usually on stderr.
  const startsOnErrors = run.logs.stderr.size > 0 && (run.status === "crashed" || run.logs.stdout.size === 0);
  const [stream, setStream] = useState<LogName["stream"]>(startsOnErrors ? "stderr" : "stdout");
  return (
    <Log key={stream} log={{ runId: run.id, stream }} run={run}>
      {STREAMS.map((name) => (
        <button key={name} class="button plain" aria-pressed={name === stream} onClick={() => setStream(name)}>
          {name}
          {name !== stream && run.logs[name].size > 0 && <span class="key">{bytes(run.logs[name].size)}</span>}
        </button>
      ))}
    </Log>
  );
}

function Log({ log, run, children }: { log: LogName; run: Api.RunDetail; children: ComponentChildren }) {
  const { page, following, setFollowing, show } = useLog(log, run.active);
  const [wrap, setWrap] = useState(true);
  const [needle, setNeedle] = useState("");
  const [searchNote, setSearchNote] = useState("");
  const screen = useRef<HTMLDivElement>(null);
  const search = useRef(0);
  useEffect(() => () => void search.current++, []);

  function nextMatchOnPage(): boolean {
    const marks = [...screen.current!.querySelectorAll("mark")];
    const index = marks.findIndex((mark) => mark.className === "current");
    marks[index]?.removeAttribute("class");
    marks[index + 1]?.setAttribute("class", "current");
    marks[index + 1]?.scrollIntoView({ block: "nearest", inline: "nearest" });
    return index + 1 < marks.length;
  }

  async function findNext(event: Event) {
    event.preventDefault();
    if (!needle || !page) return;
    setFollowing(false);
    if (nextMatchOnPage()) return;
    const turn = ++search.current;
    const goOn = (share: number) =>
      turn === search.current && (setSearchNote(`Searching, ${Math.round(share * 100)}%`), true);
    const found = await find(log, needle, page.end, goOn).catch((error: Error) => error);
    if (turn !== search.current) return;
    setSearchNote(found instanceof Error ? found.message : found === null ? "No match" : "");
    if (typeof found === "number") await show(pageFrom(log, page.end - page.start === page.size ? 0 : found), "match");
  }

  useLayoutEffect(() => {
    screen.current!.scrollTop = page?.scrollTo === "bottom" ? screen.current!.scrollHeight : 0;
    if (page?.scrollTo === "match") nextMatchOnPage();
  }, [page]);

  const lastTop = useRef(0);
  function leaveTheEnd() {
    const { scrollTop, scrollHeight, clientHeight } = screen.current!;
    if (scrollTop < lastTop.current && scrollHeight - scrollTop - clientHeight > 40) setFollowing(false);
    lastTop.current = scrollTop;
  }

  function type(text: string) {
    search.current++;
    screen.current!.querySelector("mark.current")?.removeAttribute("class");
    setNeedle(text);
    setSearchNote("");
  }

  return (
    <>
      <div class="toolbar">
        {children}
        <form class="row grow log-search" role="search" onSubmit={findNext}>
          <input
            type="search"
            aria-label="Search the log"
            placeholder="Search, Enter for next"
            maxLength={500}
            value={needle}
            onInput={(event) => type(event.currentTarget.value)}
          />
          <span class="small muted" role="status">
            {searchNote}
          </span>
        </form>
        <button class="button plain" onClick={() => show(pageFrom(log, 0), "top")}>
          <ArrowUpToLine size={14} />
          Top
        </button>
        <button class="button plain" aria-pressed={following} onClick={() => setFollowing(!following)}>
          <ArrowDownToLine size={14} />
          Follow
        </button>
        <button class="button plain" aria-pressed={wrap} onClick={() => setWrap(!wrap)}>
          <TextWrap size={14} />
          Wrap
        </button>
        <a
          class="button plain"
          download={`${log.runId}.${log.stream}.log`}
          href={API + path`/runs/${log.runId}/logs/download?stream=${log.stream}`}
        >
          <Download size={14} />
          Download
        </a>
      </div>
      <div
        ref={screen}
        class={`log ${wrap ? "wraps" : ""}`}
        role="region"
        aria-label={`The log of ${log.stream}`}
        tabIndex={0}
        onScroll={leaveTheEnd}
      >
        {page && page.start > 0 && (
          <button onClick={() => show(pageUpTo(log, page.start), "bottom")}>
            Earlier output ({bytes(page.start)})
          </button>
        )}
        {page?.size === 0 && (
          <p>{run.active ? `Nothing on ${log.stream} yet.` : `The worker wrote nothing to ${log.stream}.`}</p>
        )}
        <pre>{page && <AnsiText text={page.text} needle={needle} />}</pre>
        {page && page.end < page.size && (
          <button onClick={() => show(pageFrom(log, page.end), "top")}>
            Later output ({bytes(page.size - page.end)})
          </button>
        )}
      </div>
      {run.logs[log.stream].truncated && (
        <p class="toolbar small toned warn">The log passed its size limit, so its middle was dropped.</p>
      )}
    </>
  );
}
