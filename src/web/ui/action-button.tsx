import type { LucideIcon } from "lucide-preact";
import { useState } from "preact/hooks";
import { announce, EVERYTHING } from "../data/live.ts";
import { mayOperate } from "../data/me.ts";
import { Dialog } from "./dialog.tsx";
import { toast } from "./toasts.tsx";

/** Does one thing at a time, reports a failure, and has the page read again. `work` may give a message. */
export function useAction(): [busy: boolean, act: (work: () => Promise<unknown>) => Promise<void>] {
  const [busy, setBusy] = useState(false);
  async function act(work: () => Promise<unknown>) {
    if (busy) return;
    setBusy(true);
    try {
      const message = await work();
      if (typeof message === "string") toast("good", message);
    } catch (error) {
      toast("bad", (error as Error).message);
    }
    setBusy(false);
    announce(EVERYTHING);
  }
  return [busy, act];
}

interface Props {
  label: string;
  icon?: LucideIcon;
  look?: "primary" | "danger" | "plain";
  /** Asked first, for anything that cannot be taken back. */
  confirm?: { question: string; consequence: string };
  disabled?: boolean;
  /** It changes nothing, so a viewer is offered it too. */
  harmless?: boolean;
  work(): Promise<unknown>;
}

export function ActionButton({ label, icon: Icon, look, confirm, disabled, harmless, work }: Props) {
  const [busy, act] = useAction();
  const [asking, setAsking] = useState(false);
  const go = () => {
    setAsking(false);
    void act(work);
  };
  if (!harmless && !mayOperate()) return null;
  return (
    <>
      <button
        type="button"
        class={`button ${look ?? ""}`}
        disabled={disabled}
        aria-busy={busy}
        onClick={confirm ? () => setAsking(true) : go}
      >
        {Icon && <Icon size={14} />}
        {label}
      </button>
      {asking && confirm && (
        <Dialog title={confirm.question} onClose={() => setAsking(false)}>
          <p class="muted">{confirm.consequence}</p>
          <footer>
            <button type="button" class="button" onClick={() => setAsking(false)}>
              Go back
            </button>
            <button type="button" class={`button primary ${look === "danger" ? "danger" : ""}`} onClick={go}>
              {label}
            </button>
          </footer>
        </Dialog>
      )}
    </>
  );
}
