import { type Api, withQuery } from "../data/api.ts";
import { topics } from "../data/topics.ts";
import { useQuery } from "../data/use-query.ts";
import { cost, plural } from "../ui/format.ts";
import { Card, Facts, Meter } from "../ui/layout.tsx";
import { WorkflowLink } from "../ui/links.tsx";

/** As far back as the daemon keeps spend. */
const ITEM_DAYS = 35;

/** By day, of one workflow or of all. Left out where nothing has a cost or a cap. */
export function DailySpend({ workflow }: { workflow?: string }) {
  const spend = useQuery<Api.Spend>(withQuery("/spend", { workflow }), topics.spend).data;
  if (!spend || (spend.total.costUsd === null && spend.perDayUsd === null)) return null;
  const { days, perDayUsd, timezone, total } = spend;
  const [today, ...earlier] = days as [Api.Spend["days"][number], ...Api.Spend["days"]];
  const spent = today.costUsd ?? 0;
  return (
    <Card title="Spend" aside={timezone}>
      <div class="gauge">
        <div class="muted">
          <strong class="figure">{spentText(today)}</strong> {perDayUsd !== null && `of ${cost(perDayUsd)} `}today
        </div>
        {perDayUsd !== null && (
          <Meter label="Daily budget" value={spent} max={perDayUsd} tone={spent < perDayUsd ? "active" : "warn"} />
        )}
        {today.unknownRuns > 0 && <div class="small muted">{unknownText(today)}</div>}
      </div>
      {earlier.some(({ costUsd }) => costUsd !== null) && (
        <Facts
          facts={[
            ...earlier.map((day): [string, string | null] => [
              day.day,
              day.costUsd === null ? null : cost(day.costUsd),
            ]),
            [`${days.length} days`, <SpentFact spent={total} />],
          ]}
        />
      )}
    </Card>
  );
}

export function ItemSpend({ itemKey }: { itemKey: string }) {
  const total = useQuery<Api.Spend>(withQuery("/spend", { item: itemKey || "?", days: ITEM_DAYS }), topics.spend).data
    ?.total;
  if (!total || total.costUsd === null) return null;
  return (
    <Card title="Spend" aside={`${cost(total.costUsd)} in the last ${ITEM_DAYS} days`}>
      <ul class="list">
        {total.workflows.map((each) => (
          <li key={each.workflowId}>
            <span class="grow clip title">
              <WorkflowLink id={each.workflowId} />
            </span>
            <SpentFact spent={each} />
          </li>
        ))}
      </ul>
    </Card>
  );
}

function SpentFact({ spent }: { spent: Api.Spent }) {
  return (
    <span>
      {spentText(spent)} {spent.unknownRuns > 0 && <span class="small muted">({unknownText(spent)})</span>}
    </span>
  );
}

/** No run at all has cost nothing; a run that did not say has an unknown cost. */
export function spentText({ costUsd, unknownRuns }: Api.Spent): string {
  return cost(costUsd === null && unknownRuns === 0 ? 0 : costUsd);
}

export const unknownText = ({ unknownRuns }: Api.Spent) => `${plural(unknownRuns, "run")} reported no cost`;
