import type { Api } from "../data/api.ts";
import { pages } from "../data/pages.ts";
import { clock, words } from "../ui/format.ts";
import { Card, Meter } from "../ui/layout.tsx";
import { WorkflowLink } from "../ui/links.tsx";
import { Pill, StatePill } from "../ui/pill.tsx";
import { When } from "../ui/time.tsx";

const SHOWN = 6;

export function Slots({ status: { usage, limits }, workflows }: { status: Api.Status; workflows: Api.Workflow[] }) {
  const busy = workflows.filter(({ activeRuns }) => activeRuns > 0).sort((a, b) => b.activeRuns - a.activeRuns);
  return (
    <Card title="Slots in use" aside={limits.override !== null && <span class="tag">limit overridden</span>}>
      <div class="gauge">
        <p class="muted">
          <strong class="figure">{usage.slotsUsed}</strong> of {limits.maxConcurrent}
        </p>
        <Meter label="Slots in use" value={usage.slotsUsed} max={limits.maxConcurrent} />
        {busy.slice(0, SHOWN).map(({ id, name, activeRuns, maxConcurrent }) => (
          <div key={id} class="row">
            <span class="grow clip">
              <WorkflowLink id={id} name={name} />
            </span>
            <span class="muted">
              {activeRuns} of {maxConcurrent}
            </span>
          </div>
        ))}
      </div>
    </Card>
  );
}

export function NextSlots({ workflows }: { workflows: Api.Workflow[] }) {
  const slots = workflows
    .flatMap(({ id, name, enabled, cron }) =>
      enabled && cron?.nextSlot ? [{ id, name, zone: cron.timezone, at: cron.nextSlot }] : [],
    )
    .sort((a, b) => a.at.localeCompare(b.at));
  return (
    <Card title="Next cron slots">
      {slots.length === 0 && (
        <p class="padded muted">
          No slot is due. Give a workflow a <code>schedule</code> trigger.
        </p>
      )}
      <ul class="list">
        {slots.slice(0, SHOWN).map(({ id, name, zone, at }) => (
          <li key={id}>
            <div class="grow">
              <div class="title clip">
                <WorkflowLink id={id} name={name} />
              </div>
              <div class="small muted">{clock(at, "full", zone)}</div>
            </div>
            <span class="muted">
              <When at={at} />
            </span>
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function Sources({ sources }: { sources: Api.SourceStatus[] }) {
  if (sources.length === 0) return null;
  return (
    <Card title="Sources">
      <ul class="list">
        {sources.map(({ id, type, state, error, lastPollAt, retryAt, warnings }) => (
          <li key={id}>
            <div class="grow">
              <a class="title" href={pages.actor(`source:${id}`)}>
                {id}
              </a>
              <div class="small muted">
                {words(type).replace("Github", "GitHub")}
                {retryAt ? (
                  <>
                    {" "}
                    · next try <When at={retryAt} />
                  </>
                ) : (
                  lastPollAt && (
                    <>
                      {" "}
                      · read <When at={lastPollAt} />
                    </>
                  )
                )}
              </div>
              {warnings.slice(0, 3).map((warning) => (
                <div class="small toned warn clamp">{warning}</div>
              ))}
            </div>
            {error || state === "suspended" ? <StatePill state={state} /> : <Pill tone="good">Watching</Pill>}
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function Quotas({ quotas }: { quotas: Api.Quota[] }) {
  if (quotas.length === 0) return null;
  return (
    <Card title="GitHub quota">
      {quotas.map(({ identity, resource, limit, remaining, resetAt, waitingUntil }) => (
        <div key={`${identity} ${resource}`} class="gauge">
          <div class="row">
            <span class="grow title">
              {identity} <span class="key">{resource}</span>
            </span>
            <span class="muted">{remaining === null ? "not used yet" : `${remaining.toLocaleString()} left`}</span>
          </div>
          {limit !== null && remaining !== null && (
            <Meter
              label={`Quota left for ${identity}`}
              value={remaining}
              max={limit}
              tone={remaining < limit / 10 ? "warn" : "good"}
            />
          )}
          {waitingUntil ? (
            <span class="small toned warn">
              Rate limited; goes on <When at={waitingUntil} />
            </span>
          ) : (
            resetAt && (
              <span class="small muted">
                Resets <When at={resetAt} />
              </span>
            )
          )}
        </div>
      ))}
    </Card>
  );
}
