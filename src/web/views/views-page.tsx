import { RotateCw, Table2 } from "lucide-preact";
import { useRoute } from "preact-iso/router";
import { type Api, path, request } from "../data/api.ts";
import { pages } from "../data/pages.ts";
import { topics } from "../data/topics.ts";
import { useQuery } from "../data/use-query.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { plural } from "../ui/format.ts";
import { Card, Empty, Loaded, Notice, Page } from "../ui/layout.tsx";
import { When } from "../ui/time.tsx";
import { ViewTable } from "./view-table.tsx";

export function ViewsPage() {
  const { id } = useRoute().params;
  return (
    <Loaded query={useQuery<Api.ViewList>("/views", topics.config)}>
      {({ views }) =>
        views[0] ? (
          <View id={id ?? views[0].id} views={views} />
        ) : (
          <Page title="Views">
            <Card>
              <Empty icon={Table2} title="No views">
                A view is a table of items. Add a file under <code>views/</code>, then reload the{" "}
                <a href="/config">config</a>.
              </Empty>
            </Card>
          </Page>
        )
      }
    </Loaded>
  );
}

function View({ id, views }: { id: string; views: Api.View[] }) {
  const query = useQuery<Api.ViewItems>(path`/views/${id}/items`, topics.items);
  const items = query.data;
  return (
    <Page
      title={views.find((view) => view.id === id)?.title ?? "Views"}
      lead={
        items && (
          <>
            Items from {items.view.sources.join(", ")} · read <When at={items.fetchedAt} />
          </>
        )
      }
      actions={
        <ActionButton
          label="Refresh"
          harmless
          icon={RotateCw}
          work={() => request("GET", path`/views/${id}/items?refresh=true`)}
        />
      }
    >
      {views.length > 1 && (
        <nav class="tabs" aria-label="Views">
          {views.map((view) => (
            <a key={view.id} href={pages.view(view.id)} aria-current={view.id === id ? "page" : undefined}>
              {view.title}
            </a>
          ))}
        </nav>
      )}
      <Loaded query={query}>
        {({ view, errors, warnings, filterUnknown, truncated, sections, columns, rows }) => (
          <>
            {errors.map(({ sourceId, message }) => (
              <Notice tone="bad" title={`Source ${sourceId} cannot be read`}>
                {message}
              </Notice>
            ))}
            {warnings.length > 0 && <Notice tone="warn">{warnings.join("\n")}</Notice>}
            {filterUnknown > 0 && (
              <Notice tone="warn">The filter could not be decided for {plural(filterUnknown, "item")}.</Notice>
            )}
            {truncated && <Notice tone="warn">Not every item is shown. Narrow the view's filter.</Notice>}
            {sections?.map(({ title, fields, rows, counts }) => (
              <Card key={title} title={title} count={counts.total}>
                <ViewTable label={title} columns={fields} rows={rows} />
              </Card>
            )) ?? (
              <Card>
                <ViewTable label={view.title} columns={columns} rows={rows} />
              </Card>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
