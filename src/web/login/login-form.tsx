import { useState } from "preact/hooks";
import { logIn, me } from "../data/me.ts";
import { Notice } from "../ui/layout.tsx";

export function LoginForm({ problem }: { problem?: string }) {
  const { mode, error: refusal } = me.value!;
  const [{ busy, error }, setState] = useState<{ busy?: boolean; error?: string }>({});
  const [prefersToken, setPrefersToken] = useState(false);
  const byPassword = mode === "password" && !prefersToken;
  const shown = error ?? problem ?? refusal?.message;

  async function submit(event: Event) {
    event.preventDefault();
    if (busy) return;
    setState({ busy: true });
    try {
      await logIn(Object.fromEntries(new FormData(event.currentTarget as HTMLFormElement)));
    } catch (thrown) {
      setState({ error: (thrown as Error).message });
    }
  }

  return (
    <form class="stack login-form" onSubmit={submit}>
      {shown && (
        <div role="alert">
          <Notice tone="bad">{shown}</Notice>
        </div>
      )}
      {byPassword ? (
        <>
          <label class="field">
            <span>Name</span>
            <input name="name" required autofocus autocomplete="username" autocapitalize="none" />
          </label>
          <label class="field">
            <span>Password</span>
            <input name="password" type="password" required autocomplete="current-password" />
          </label>
        </>
      ) : (
        <>
          <p class="muted">For a link that logs you in, run this where the daemon runs:</p>
          <code>adispatch auth link</code>
          <label class="field">
            <span>Or paste a token</span>
            <input name="token" type="password" required autocomplete="off" placeholder="adt_…" />
          </label>
        </>
      )}
      <button class="button primary" aria-busy={busy}>
        Log in
      </button>
      {mode === "password" && (
        <button type="button" class="button plain" onClick={() => setPrefersToken(byPassword)}>
          {byPassword ? "Use a token or a link" : "Use a password"}
        </button>
      )}
    </form>
  );
}
