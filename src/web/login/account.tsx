import { LogIn, LogOut } from "lucide-preact";
import { useState } from "preact/hooks";
import { logOut, me } from "../data/me.ts";
import { useAction } from "../ui/action-button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { LoginForm } from "./login-form.tsx";

/** Who is logged in, for the top bar. */
export function Account() {
  const [, act] = useAction();
  const { mode, user, role, expiresAt } = me.value!;
  if (mode === "none") return null;
  if (user === null) return <LoginButton />;
  return (
    <>
      <span class="account" title={user}>
        <span>{user}</span>
        <span class="muted">{role}</span>
      </span>
      {expiresAt && (
        <button class="button plain" aria-label="Log out" title="Log out" onClick={() => act(logOut)}>
          <LogOut size={16} />
        </button>
      )}
    </>
  );
}

/** Where anyone may read. */
function LoginButton() {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button class="button" onClick={() => setOpen(true)}>
        <LogIn size={14} />
        Log in
      </button>
      {open && (
        <Dialog title="Log in" onClose={() => setOpen(false)}>
          <LoginForm />
        </Dialog>
      )}
    </>
  );
}
