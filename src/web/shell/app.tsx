import { Compass } from "lucide-preact";
import lazy, { ErrorBoundary } from "preact-iso/lazy";
import { LocationProvider, Route, Router } from "preact-iso/router";
import { useEffect } from "preact/hooks";
import { ConfigPage } from "../config/config-page.tsx";
import type { Api } from "../data/api.ts";
import { connection, goLive } from "../data/live.ts";
import { StatusContext } from "../data/status.ts";
import { topics } from "../data/topics.ts";
import { useQuery } from "../data/use-query.ts";
import { ItemPage } from "../items/item-page.tsx";
import { OverviewPage } from "../overview/overview-page.tsx";
import { BlocksPage } from "../repairs/blocks-page.tsx";
import { RunPage } from "../runs/run-page.tsx";
import { RunsPage } from "../runs/runs-page.tsx";
import { Card, Empty, Page } from "../ui/layout.tsx";
import { Toasts } from "../ui/toasts.tsx";
import { ViewsPage } from "../views/views-page.tsx";
import { WorkflowPage } from "../workflows/workflow-page.tsx";
import { WorkflowsPage } from "../workflows/workflows-page.tsx";
import { TopBar } from "./top-bar.tsx";
import "./shell.css";

const InspectorPage = lazy(() =>
  import("../inspector/inspector-page.tsx").then(
    (it) => it.InspectorPage,
    () => Outdated,
  ),
);

const focusPage = () => document.querySelector("main")!.focus({ preventScroll: true });

export function App() {
  useEffect(goLive, []);
  const status = useQuery<Api.Status>("/status", topics.planning);
  return (
    <LocationProvider>
      <StatusContext.Provider value={status}>
        <TopBar />
        <main id="main" tabIndex={-1}>
          {connection.value === "lost" && (
            <p class="offline warn" role="alert">
              The daemon does not answer. This page catches up when it is back.
            </p>
          )}
          <ErrorBoundary>
            <Router onRouteChange={focusPage}>
              <Route path="/" component={OverviewPage} />
              <Route path="/runs" component={RunsPage} />
              <Route path="/runs/:id" component={RunPage} />
              <Route path="/workflows" component={WorkflowsPage} />
              <Route path="/workflows/:id" component={WorkflowPage} />
              <Route path="/item" component={ItemPage} />
              <Route path="/views/:id?" component={ViewsPage} />
              <Route path="/blocks" component={BlocksPage} />
              <Route path="/config" component={ConfigPage} />
              <Route path="/inspector" component={InspectorPage} />
              <Route default component={NotFound} />
            </Router>
          </ErrorBoundary>
          <Toasts />
        </main>
      </StatusContext.Provider>
    </LocationProvider>
  );
}

function NotFound() {
  return (
    <Page title="Not found">
      <Card>
        <Empty icon={Compass} title="There is no page at this address">
          Go to the <a href="/">overview</a>.
        </Empty>
      </Card>
    </Page>
  );
}

function Outdated() {
  return (
    <Page title="Inspector">
      <Card>
        <Empty icon={Compass} title="The inspector could not be loaded">
          The daemon is down or was upgraded. Reload the page.
        </Empty>
      </Card>
    </Page>
  );
}
