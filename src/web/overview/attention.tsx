import { BellOff, CloudOff, Database, FileX, KeyRound, LifeBuoy, MessageCircleQuestionMark } from "lucide-preact";
import { type Api, request } from "../data/api.ts";
import { pages } from "../data/pages.ts";
import { topics } from "../data/topics.ts";
import { useQuery } from "../data/use-query.ts";
import { BlockRow, FailedActionRow, RepairRow } from "../repairs/repair-rows.tsx";
import { ActionButton } from "../ui/action-button.tsx";
import { clock, plural } from "../ui/format.ts";
import { Card, Notice } from "../ui/layout.tsx";
import { ItemLink } from "../ui/links.tsx";

const SHOWN_OF_A_KIND = 4;

export function Attention({ status: { storage, sources, counts, pausedCredentials } }: { status: Api.Status }) {
  const blocks = useQuery<Api.BlockList>("/blocks", topics.repairs).data?.blocks;
  const actions = useQuery<Api.FailedActionList>("/actions/failed", topics.repairs).data?.actions;
  const asking = useQuery<Api.RunList>(`/runs?question=true&limit=${SHOWN_OF_A_KIND}`, topics.runs).data;
  const lost = useQuery<Api.RunList>(`/runs?status=recovery_pending&limit=${SHOWN_OF_A_KIND}`, topics.runStates).data;
  const errors = useQuery<Api.Validation>("/config/validate", topics.config, "POST").data?.errors ?? [];
  if (!blocks || !actions || !asking || !lost) return null;

  const rows = [
    !storage.writable && (
      <RepairRow
        tone="bad"
        icon={Database}
        title="The database cannot be written, so nothing starts"
        detail={storage.error}
      />
    ),
    errors[0] && (
      <RepairRow
        tone="bad"
        icon={FileX}
        title={`The config files have ${plural(errors.length, "error")}`}
        detail={`${errors[0].file}: ${errors[0].message}`}
      >
        <a class="button" href="/config">
          Show errors
        </a>
      </RepairRow>
    ),
    ...pausedCredentials.map(({ credentials, kind, until, reason }) => (
      <RepairRow
        key={`${credentials} ${until}`}
        tone={kind === "login" ? "bad" : "warn"}
        icon={KeyRound}
        title={`${credentials.join(", ")} ${kind === "login" ? "was rejected" : "is at its usage limit"}`}
        detail={`Its workflows wait until ${clock(until, "full")}. ${reason}`}
      >
        <ActionButton label="Resume now" work={() => request("POST", "/scheduler/resume")} />
      </RepairRow>
    )),
    ...lost.runs.map((run) => <RunRow key={`lost ${run.id}`} run={run} />),
    ...asking.runs.map((run) => <RunRow key={run.id} run={run} question={run.question} />),
    ...blocks.slice(0, SHOWN_OF_A_KIND).map((block) => <BlockRow key={`block ${block.id}`} block={block} />),
    ...actions.slice(0, SHOWN_OF_A_KIND).map((action) => <FailedActionRow key={action.id} action={action} />),
    ...sources
      .filter(({ error }) => error)
      .map(({ id, error, lastPollAt }) => (
        <RepairRow
          key={`source ${id}`}
          tone="warn"
          icon={CloudOff}
          title={`Source ${id} cannot be read`}
          detail={error}
          since={lastPollAt}
        />
      )),
    counts.notifications.failed > 0 && (
      <RepairRow
        tone="warn"
        icon={BellOff}
        title={`${plural(counts.notifications.failed, "notification")} not delivered`}
        detail="Every attempt failed."
      >
        <a class="button" href="/blocks">
          Show
        </a>
      </RepairRow>
    ),
  ].filter(Boolean);
  if (rows.length === 0) return <Notice tone="good" title="Nothing needs you" />;

  const lists: [total: number, noun: string, href: string][] = [
    [lost.total, "lost run", pages.runs({ show: "recovery_pending" })],
    [asking.total, "question", pages.runs({ show: "question" })],
    [blocks.length, "block", "/blocks"],
    [actions.length, "failed action", "/blocks"],
  ];
  const longer = lists.filter(([total]) => total > SHOWN_OF_A_KIND);
  return (
    <Card title="Needs you" count={longer.reduce((sum, [total]) => sum + total - SHOWN_OF_A_KIND, rows.length)}>
      <ul class="list wraps">{rows}</ul>
      {longer.map(([total, noun, href]) => (
        <a key={noun} class="more" href={href}>
          All {plural(total, noun)}
        </a>
      ))}
    </Card>
  );
}

function RunRow({ run, question }: { run: Api.Run; question?: string | null }) {
  const item = run.sourceItemKey && <ItemLink itemKey={run.sourceItemKey} title={run.itemTitle} />;
  return (
    <RepairRow
      tone="warn"
      icon={question ? MessageCircleQuestionMark : LifeBuoy}
      title={
        <>
          {run.workflowName} {question ? "has a question" : "lost track of a run"}
          {item && <> on {item}</>}
        </>
      }
      detail={question ?? "It keeps its lock until you retry its recovery."}
      since={run.finishedAt ?? run.createdAt}
    >
      <a class="button" href={pages.run(run.id)}>
        Open run
      </a>
    </RepairRow>
  );
}
