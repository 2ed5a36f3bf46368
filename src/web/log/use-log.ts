import { useEffect, useRef, useState } from "preact/hooks";
import { EVERYTHING, listen, openStream } from "../data/live.ts";
import { paced } from "../data/use-query.ts";
import { toast } from "../ui/toasts.tsx";
import { lastPage, type LogName, type LogPage } from "./log-pages.ts";

/** `scrollTo` is where the reader wants to be once the page is shown. */
type ShownPage = LogPage & { scrollTo: "top" | "bottom" | "match" };

export function useLog(log: LogName, active: boolean) {
  const [page, setPage] = useState<ShownPage | null>(null);
  const [following, setFollowing] = useState(true);
  const latestTurn = useRef(0);

  useEffect(() => {
    if (!following) return;
    const turn = ++latestTurn.current;
    const reader = paced(async () => {
      // A failed read is made up for when the stream opens again.
      const last = await lastPage(log).catch(() => null);
      if (last && turn === latestTurn.current) setPage({ ...last, scrollTo: "bottom" });
    });
    const stopListening = active
      ? openStream({ types: ["run.output"], run: log.runId }, reader.ask)
      : listen((news) => news === EVERYTHING && reader.ask());
    reader.ask();
    return () => {
      if (turn === latestTurn.current) latestTurn.current++;
      reader.stop();
      stopListening();
    };
  }, [log.runId, log.stream, following, active]);

  async function show(reading: Promise<LogPage>, scrollTo: ShownPage["scrollTo"]) {
    setFollowing(false);
    const turn = ++latestTurn.current;
    const read = await reading.catch((error: Error) => toast("bad", error.message));
    if (read && turn === latestTurn.current) setPage({ ...read, scrollTo });
  }

  return { page, following, setFollowing, show };
}
