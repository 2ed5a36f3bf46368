import { signal } from "@preact/signals";
import { X } from "lucide-preact";
import { Notice } from "./layout.tsx";

const SHOWN_MS = 4000;

const current = signal<{ tone: "good" | "bad"; text: string } | null>(null);

/** Good news goes by itself; an error stays until it is dismissed. */
export function toast(tone: "good" | "bad", text: string): void {
  const shown = (current.value = { tone, text });
  if (tone === "good") setTimeout(() => current.value === shown && (current.value = null), SHOWN_MS);
}

export function Toasts() {
  const dismiss = (
    <button class="button plain" aria-label="Dismiss" onClick={() => (current.value = null)}>
      <X size={14} />
    </button>
  );
  return (
    <div class="toasts" role="status">
      {current.value && (
        <Notice tone={current.value.tone} actions={dismiss}>
          {current.value.text}
        </Notice>
      )}
    </div>
  );
}
