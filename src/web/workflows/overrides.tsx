import { type Api, path, request } from "../data/api.ts";
import { mayOperate } from "../data/me.ts";
import { ActionButton, useAction } from "../ui/action-button.tsx";
import { Card, Facts } from "../ui/layout.tsx";

export function Overrides({ workflow: { id, overrides, configured } }: { workflow: Api.Workflow }) {
  const [busy, act] = useAction();
  const save = (patch: object) => request("PATCH", path`/workflows/${id}/runtime`, patch).then(() => "Saved.");

  function submit(event: Event) {
    event.preventDefault();
    const fields = [...new FormData(event.currentTarget as HTMLFormElement)];
    const valueOf = (name: string, text: string) => (name === "enabled" ? text === "true" : Number(text));
    void act(() =>
      save(Object.fromEntries(fields.map(([name, text]) => [name, text === "" ? null : valueOf(name, String(text))]))),
    );
  }

  const number = (name: "priority" | "maxConcurrent", label: string, min?: number) => (
    <input
      type="number"
      name={name}
      aria-label={label}
      min={min}
      defaultValue={overrides[name]?.toString()}
      placeholder={`${configured[name]}, as in the file`}
    />
  );
  if (!mayOperate()) {
    const facts: [string, string | undefined][] = [
      ["Enabled", overrides.enabled === undefined ? undefined : overrides.enabled ? "Yes" : "No"],
      ["Priority", overrides.priority?.toString()],
      ["Runs at once", overrides.maxConcurrent?.toString()],
    ];
    return Object.keys(overrides).length === 0 ? null : (
      <Card title="Overrides">
        <Facts facts={facts} />
      </Card>
    );
  }
  return (
    <Card title="Overrides" aside="Kept over a restart">
      <form onSubmit={submit}>
        <Facts
          facts={[
            [
              "Enabled",
              <select name="enabled" aria-label="Enabled">
                <option value="">{configured.enabled ? "Yes" : "No"}, as in the file</option>
                <option value="true" selected={overrides.enabled === true}>
                  Yes
                </option>
                <option value="false" selected={overrides.enabled === false}>
                  No
                </option>
              </select>,
            ],
            ["Priority", number("priority", "Priority")],
            ["Runs at once", number("maxConcurrent", "Runs at once", 1)],
          ]}
        />
        <div class="toolbar form-end">
          {Object.keys(overrides).length > 0 && (
            <ActionButton
              label="Reset"
              look="plain"
              work={() => save({ enabled: null, priority: null, maxConcurrent: null })}
            />
          )}
          <button class="button" aria-busy={busy}>
            Save
          </button>
        </div>
      </form>
    </Card>
  );
}
