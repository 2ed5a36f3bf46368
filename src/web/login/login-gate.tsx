import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { connection, EVERYTHING, listen } from "../data/live.ts";
import { logIn, me, readMe } from "../data/me.ts";
import logo from "../logo.svg";
import { useTitle } from "../ui/layout.tsx";
import { LoginForm } from "./login-form.tsx";
import "./login.css";

const RECHECK_MS = 1000;

/** Takes a login link's code out of the address bar and out of the tab's history. */
function takeLinkCode(): string | undefined {
  const code = /^#login=(.+)/.exec(location.hash)?.[1];
  if (code) history.replaceState(null, "", location.pathname + location.search);
  return code;
}

/** Shows its children only to someone who may read. */
export function LoginGate({ children }: { children: ComponentChildren }) {
  const [linkProblem, setLinkProblem] = useState<string>();
  useEffect(() => {
    async function arrive() {
      const token = takeLinkCode();
      if (!token) return readMe();
      await logIn({ token }).catch((error: Error) => {
        setLinkProblem(error.message);
        return readMe();
      });
    }
    void arrive();
    // A link that is pasted into an open tab does not load the page again.
    addEventListener("hashchange", arrive);
    return listen((news) => (news === EVERYTHING || news.type === "config.reloaded") && readMe());
  }, []);

  // The daemon ends the stream of a lost login. Another tab may log in.
  const mayRead = Boolean(me.value?.role);
  const inDoubt = !mayRead || connection.value === "lost";
  useEffect(() => {
    if (mayRead) setLinkProblem(undefined);
    else connection.value = "connecting";
    if (!inDoubt) return;
    if (mayRead) void readMe();
    const timer = setInterval(() => document.hidden || readMe(), RECHECK_MS);
    return () => clearInterval(timer);
  }, [inDoubt, mayRead]);

  if (mayRead) return <>{children}</>;
  return me.value ? <LoginPage problem={linkProblem} /> : null;
}

function LoginPage({ problem }: { problem?: string }) {
  useTitle("Log in");
  return (
    <main class="login">
      <section class="card stack">
        <h1 class="brand">
          <img src={logo} alt="" width={22} height={22} />
          Log in to adispatchd
        </h1>
        <LoginForm problem={problem} />
      </section>
    </main>
  );
}
