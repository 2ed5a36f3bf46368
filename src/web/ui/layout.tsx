import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import type { Query } from "../data/use-query.ts";
import { useUrlState } from "../data/use-url-state.ts";
import { type Tone, TONE_ICONS } from "./pill.tsx";

type Children = { children?: ComponentChildren };

interface PageProps extends Children {
  title: string;
  badge?: ComponentChildren;
  lead?: ComponentChildren;
  actions?: ComponentChildren;
}

export function Page({ title, badge, lead, actions, children }: PageProps) {
  useTitle(title);
  return (
    <div class="page stack">
      <header class="page-head">
        <div>
          <div class="row">
            <h1>{title}</h1>
            {badge}
          </div>
          {lead && <div class="lead">{lead}</div>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

export function useTitle(title: string): void {
  useEffect(() => void (document.title = `${title} · adispatchd`), [title]);
}

export function Card({
  title,
  count,
  aside,
  children,
}: Children & { title?: string; count?: number; aside?: ComponentChildren }) {
  return (
    <section class="card">
      {title && (
        <header>
          <h2>
            {title}
            {count ? <span class="count">{count.toLocaleString()}</span> : null}
          </h2>
          {aside && <div class="row small muted">{aside}</div>}
        </header>
      )}
      {children}
    </section>
  );
}

/** Its text says what to do next. */
export function Empty({ icon: Icon, title, children }: Children & { icon: LucideIcon; title: string }) {
  return (
    <div class="empty">
      <Icon size={20} />
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

export function Notice({
  tone,
  title,
  actions,
  children,
}: Children & { tone: Tone; title?: ComponentChildren; actions?: ComponentChildren }) {
  const Icon = TONE_ICONS[tone];
  return (
    <div class={`notice ${tone}`}>
      <Icon size={16} />
      <div class="grow">
        {title && <strong>{title}</strong>}
        {children && <div class="prose">{children}</div>}
      </div>
      {actions && <div class="row">{actions}</div>}
    </div>
  );
}

export function Loaded<Data>({ query, children }: { query: Query<Data>; children: (data: Data) => ComponentChildren }) {
  if (query.data !== undefined) return <>{children(query.data)}</>;
  if (query.error)
    return (
      <div class="padded" role="alert">
        <Notice tone="bad">{query.error.message}</Notice>
      </div>
    );
  return (
    <div class="loading" role="status">
      Loading…
    </div>
  );
}

/** A fact without a value is left out. */
export function Facts({ facts }: { facts: [label: string, value: ComponentChildren][] }) {
  return (
    <dl class="facts">
      {facts
        .filter(([, value]) => value != null && value !== "" && value !== false)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Json({ value }: { value: unknown }) {
  return <pre class="json">{JSON.stringify(value, null, 2)}</pre>;
}

export function Meter({
  label,
  value,
  max = 100,
  tone = "active",
}: {
  label: string;
  value: number;
  max?: number;
  tone?: Tone;
}) {
  return <progress class={`meter ${tone}`} aria-label={label} value={value} max={max} />;
}

export interface Tab {
  id: string;
  label: string;
  count?: number;
  show(): ComponentChildren;
}

export function Tabs({ tabs }: { tabs: Tab[] }) {
  const { query, hrefWith } = useUrlState();
  const current = tabs.find(({ id }) => id === query.tab) ?? tabs[0]!;
  return (
    <section class="card">
      <nav class="tabs" aria-label="Sections">
        {tabs.map(({ id, label, count }) => (
          <a key={id} href={hrefWith({ tab: id })} aria-current={id === current.id ? "page" : undefined}>
            {label}
            {count ? <span class="count">{count}</span> : null}
          </a>
        ))}
      </nav>
      <div key={current.id}>{current.show()}</div>
    </section>
  );
}
