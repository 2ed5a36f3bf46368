import { effect, signal } from "@preact/signals";
import { Moon, Sun } from "lucide-preact";
import { useLocation } from "preact-iso/router";
import { connection } from "../data/live.ts";
import { useStatus } from "../data/status.ts";
import { Account } from "../login/account.tsx";
import logo from "../logo.svg";
import { words } from "../ui/format.ts";
import { Pill, toneOf } from "../ui/pill.tsx";

/** `null` follows the system. */
const theme = signal(localStorage.getItem("theme"));
effect(() => {
  if (theme.value === null) return;
  document.documentElement.dataset.theme = theme.value;
  localStorage.setItem("theme", theme.value);
});

export function TopBar() {
  const { path } = useLocation();
  const status = useStatus().data;
  const sections: [href: string, label: string, count?: number][] = [
    ["/", "Overview"],
    ["/runs", "Runs", status?.usage.activeRuns],
    ["/workflows", "Workflows"],
    ["/views", "Views"],
    ["/blocks", "Blocks", status && status.counts.activeBlocks + status.counts.failedActions],
    ["/inspector", "Inspector"],
    ["/config", "Config"],
  ];
  const state = status?.scheduler.state;
  const isDark = theme.value ? theme.value === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  return (
    <header class="top-bar">
      <a class="skip button" href="#main">
        Skip to the page
      </a>
      <a class="brand" href="/">
        <img src={logo} alt="" width={22} height={22} />
        adispatchd
      </a>
      <nav class="tabs" aria-label="Main">
        {sections.map(([href, label, count]) => (
          <a key={href} href={href} aria-current={`/${path.split("/")[1]}` === href ? "page" : undefined}>
            {label}
            {count ? <span class="count">{count}</span> : null}
          </a>
        ))}
      </nav>
      <div class="row">
        {connection.value === "lost" ? (
          <Pill tone="bad">Offline</Pill>
        ) : (
          state && <Pill tone={state === "running" ? "good" : toneOf(state)}>{words(state)}</Pill>
        )}
        <Account />
        <button
          class="button plain"
          aria-label={`Use the ${isDark ? "light" : "dark"} theme`}
          onClick={() => (theme.value = isDark ? "light" : "dark")}
        >
          {isDark ? <Sun size={16} /> : <Moon size={16} />}
        </button>
      </div>
    </header>
  );
}
