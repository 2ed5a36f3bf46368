import { BellOff, CircleCheck, RotateCw } from "lucide-preact";
import { type Api, path, request } from "../data/api.ts";
import { topics } from "../data/topics.ts";
import { useQuery } from "../data/use-query.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Card, Empty, Loaded, Page } from "../ui/layout.tsx";
import { BlockRow, FailedActionRow, RepairRow } from "./repair-rows.tsx";

export function BlocksPage() {
  const blocks = useQuery<Api.BlockList>("/blocks", topics.repairs);
  const failed = useQuery<Api.FailedActionList>("/actions/failed", topics.repairs);
  const undelivered = useQuery<Api.NotificationList>("/notifications?state=failed", topics.repairs).data?.notifications;
  return (
    <Page title="Blocks" lead="Work that has stopped and waits for a person.">
      <Card title="Retry blocks" count={blocks.data?.blocks.length}>
        <Loaded query={blocks}>
          {({ blocks }) =>
            blocks.length === 0 ? (
              <Empty icon={CircleCheck} title="Nothing is blocked">
                An item that fails too often stops here. Fix the cause, then clear its block.
              </Empty>
            ) : (
              <ul class="list wraps">
                {blocks.map((block) => (
                  <BlockRow key={block.id} block={block} />
                ))}
              </ul>
            )
          }
        </Loaded>
      </Card>
      <Card title="Failed actions" count={failed.data?.actions.length}>
        <Loaded query={failed}>
          {({ actions }) =>
            actions.length === 0 ? (
              <Empty icon={CircleCheck} title="No hook is halted">
                An action that runs out of attempts waits here for you to retry or skip it.
              </Empty>
            ) : (
              <ul class="list wraps">
                {actions.map((action) => (
                  <FailedActionRow key={action.id} action={action} />
                ))}
              </ul>
            )
          }
        </Loaded>
      </Card>
      {!!undelivered?.length && (
        <Card title="Undelivered notifications" count={undelivered.length}>
          <ul class="list wraps">
            {undelivered.map(({ id, text, lastError, createdAt }) => (
              <RepairRow key={id} tone="warn" icon={BellOff} title={text} detail={lastError} since={createdAt}>
                <ActionButton
                  label="Send again"
                  icon={RotateCw}
                  work={() => request("POST", path`/notifications/${id}/retry`)}
                />
              </RepairRow>
            ))}
          </ul>
        </Card>
      )}
    </Page>
  );
}
