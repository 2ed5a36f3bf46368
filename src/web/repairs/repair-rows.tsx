// What waits for a person, each as one row with the buttons that deal with it.
import { LockOpen, type LucideIcon, OctagonX, RotateCw, SkipForward, Unplug } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { type Api, path, request } from "../data/api.ts";
import { pages } from "../data/pages.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { ItemLink, RunLink } from "../ui/links.tsx";
import type { Tone } from "../ui/pill.tsx";
import { When } from "../ui/time.tsx";

interface Props {
  tone: Tone;
  icon: LucideIcon;
  title: ComponentChildren;
  detail: ComponentChildren;
  since?: string | null;
  children?: ComponentChildren;
}

export function RepairRow({ tone, icon: Icon, title, detail, since, children }: Props) {
  return (
    <li>
      <span class={`badge ${tone}`}>
        <Icon size={15} />
      </span>
      <div class="grow">
        <div class="title">{title}</div>
        <div class="muted clamp">{detail}</div>
      </div>
      {since && (
        <span class="muted small minor">
          <When at={since} />
        </span>
      )}
      <div class="row">{children}</div>
    </li>
  );
}

export function BlockRow({ block }: { block: Api.Block }) {
  const title = (
    <>
      {block.workflowName} is blocked
      {block.itemKey && (
        <>
          {" "}
          on <ItemLink itemKey={block.itemKey} />
        </>
      )}
    </>
  );
  return (
    <RepairRow tone="bad" icon={OctagonX} title={title} detail={block.reason} since={block.createdAt}>
      <a class="button plain" href={pages.run(block.runId)}>
        Last run
      </a>
      <ClearBlockButton block={block} />
    </RepairRow>
  );
}

export function ClearBlockButton({ block }: { block: Api.Block }) {
  return (
    <ActionButton
      label="Clear block"
      icon={LockOpen}
      confirm={{
        question: `Clear the block of ${block.workflowName}${block.itemKey ? ` on ${block.itemKey}` : ""}?`,
        consequence: "Its failures are forgotten, and it may start again at once.",
      }}
      work={() =>
        request("POST", path`/blocks/${block.id}/clear`, { clearedBy: "ui" }).then(() => "The block is cleared.")
      }
    />
  );
}

export function FailedActionRow({ action }: { action: Api.FailedAction }) {
  const title = (
    <>
      Action {action.name} of {action.run.workflowName} failed in run <RunLink id={action.runId} />
    </>
  );
  return (
    <RepairRow
      tone="bad"
      icon={Unplug}
      title={title}
      detail={`${action.hook}: ${action.lastError?.message ?? ""}`}
      since={action.updatedAt}
    >
      <ActionRepairs action={action} busy={action.busy} />
    </RepairRow>
  );
}

export function ActionRepairs({ action: { id, name }, busy }: { action: Api.Action; busy?: boolean }) {
  return (
    <>
      <ActionButton
        label="Skip"
        icon={SkipForward}
        look="plain"
        disabled={busy}
        confirm={{
          question: `Skip the action ${name}?`,
          consequence: "It is never done. Its hook goes on with the next action.",
        }}
        work={() => request("POST", path`/actions/${id}/skip`)}
      />
      <ActionButton
        label="Retry"
        icon={RotateCw}
        disabled={busy}
        work={() => request("POST", path`/actions/${id}/retry`)}
      />
    </>
  );
}
