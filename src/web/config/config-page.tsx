import { FileCheck, FileX, RotateCw } from "lucide-preact";
import { type Api, request } from "../data/api.ts";
import { useStatus } from "../data/status.ts";
import { topics } from "../data/topics.ts";
import { useQuery } from "../data/use-query.ts";
import { useUrlState } from "../data/use-url-state.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { plural } from "../ui/format.ts";
import { Card, Empty, Loaded, Notice, Page } from "../ui/layout.tsx";
import { When } from "../ui/time.tsx";
import { FileText, type Problem } from "./file-text.tsx";
import "./config.css";

async function validate(): Promise<string> {
  const { ok, errors } = await request<Api.Validation>("POST", "/config/validate");
  if (!ok) throw new Error(`The files have ${plural(errors.length, "error")}.`);
  return "The files are valid.";
}

async function reload(): Promise<string> {
  const { changed, version, diff, resetOverrides, warnings } = await request<Api.Reloaded>("POST", "/config/reload");
  const changes = Object.entries(diff).flatMap(([kind, lists]) =>
    Object.entries(lists)
      .filter(([, ids]) => ids.length > 0)
      .map(([verb, ids]) => `${kind} ${verb}: ${ids.join(", ")}`),
  );
  const resets = resetOverrides.map((name) => `override reset: ${name}`);
  return [
    changed ? `Version ${version} is loaded.` : "Nothing has changed.",
    ...changes,
    ...resets,
    ...warnings.map((it) => it.message),
  ].join("\n");
}

export function ConfigPage() {
  const { query, hrefWith } = useUrlState();
  const loaded = useStatus().data?.config;
  const list = useQuery<Api.ConfigFileList>("/config/files", topics.config);
  const validation = useQuery<Api.Validation>("/config/validate", topics.config, "POST").data;
  const problems: Problem[] = [
    ...(validation?.errors ?? []).map((it) => ({ ...it, tone: "bad" as const })),
    ...(validation?.warnings ?? []).map((it) => ({ ...it, tone: "warn" as const })),
  ];
  return (
    <Page
      title="Config"
      lead={
        loaded && (
          <>
            Version {loaded.version}, loaded <When at={loaded.loadedAt} /> from <code>{loaded.configDir}</code>
          </>
        )
      }
      actions={
        <>
          <ActionButton label="Validate" harmless icon={FileCheck} work={validate} />
          <ActionButton label="Reload" icon={RotateCw} look="primary" work={reload} />
        </>
      }
    >
      {validation && <Verdict validation={validation} isLoaded={!loaded || validation.hash === loaded.hash} />}
      <Loaded query={list}>
        {({ files }) => {
          const names = [...new Set([...files, ...problems].map(({ file }) => file))];
          const current = query.file ?? problems[0]?.file ?? names[0];
          if (current === undefined)
            return (
              <Card>
                <Empty icon={FileX} title="No config files">
                  Run <code>adispatch init</code> to write a sample.
                </Empty>
              </Card>
            );
          const file = files.find((it) => it.file === current);
          return (
            <div class="config">
              <nav class="card" aria-label="Config files">
                {names.map((name) => {
                  const own = problems.filter((it) => it.file === name);
                  return (
                    <a key={name} href={hrefWith({ file: name })} aria-current={name === current ? "page" : undefined}>
                      <span class="grow clip">{name}</span>
                      {own[0] && <span class={`count ${own[0].tone}`}>{own.length}</span>}
                    </a>
                  );
                })}
              </nav>
              <Card title={current} aside="As on disk, secrets hidden">
                <FileText
                  key={current}
                  text={file?.content ?? file?.error ?? ""}
                  problems={problems.filter((it) => it.file === current)}
                />
              </Card>
            </div>
          );
        }}
      </Loaded>
    </Page>
  );
}

function Verdict({ validation: { ok, errors }, isLoaded }: { validation: Api.Validation; isLoaded: boolean }) {
  if (!ok)
    return (
      <Notice tone="bad" title={`The files have ${plural(errors.length, "error")}`}>
        The daemon goes on with the config that it has, but could not start with these files.
      </Notice>
    );
  if (isLoaded) return <Notice tone="good" title="The files are valid and loaded" />;
  return (
    <Notice tone="warn" title="The files have changed">
      They are valid. Reload to use them.
    </Notice>
  );
}
