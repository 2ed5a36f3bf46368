import { Play } from "lucide-preact";
import { useLocation } from "preact-iso/router";
import { useId, useState } from "preact/hooks";
import { type Api, type ApiError, path, request } from "../data/api.ts";
import { mayOperate } from "../data/me.ts";
import { pages } from "../data/pages.ts";
import { topics } from "../data/topics.ts";
import { useQuery } from "../data/use-query.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Notice } from "../ui/layout.tsx";

type Parameter = Api.Workflow["parameters"][string];

export function StartButton({ workflow, item, primary }: { workflow: Api.Workflow; item?: string; primary?: boolean }) {
  const [open, setOpen] = useState(false);
  if (!mayOperate()) return null;
  return (
    <>
      <button
        class={`button ${primary ? "primary" : ""}`}
        aria-label={`Start ${workflow.name}`}
        onClick={() => setOpen(true)}
      >
        <Play size={14} />
        Start
      </button>
      {open && (
        <Dialog title={`Start ${workflow.name}`} onClose={() => setOpen(false)}>
          <StartForm workflow={workflow} item={item} close={() => setOpen(false)} />
        </Dialog>
      )}
    </>
  );
}

function StartForm({ workflow, item, close }: { workflow: Api.Workflow; item?: string; close(): void }) {
  const { route } = useLocation();
  const [{ busy, error }, setState] = useState<{ busy?: boolean; error?: ApiError }>({});
  const parameters = Object.entries(workflow.parameters);
  const takesItem = workflow.trigger.type === "source";

  async function submit(event: Event) {
    event.preventDefault();
    if (busy) return;
    const form = new FormData(event.currentTarget as HTMLFormElement);
    const given = parameters.flatMap(([name, { type }]) => {
      const text = String(form.get(`parameter.${name}`) ?? "");
      return text === ""
        ? []
        : [[name, type === "number" ? Number(text) : type === "boolean" ? text === "true" : text]];
    });
    const body = {
      item: takesItem ? String(form.get("item")).trim() : undefined,
      parameters: Object.fromEntries(given),
    };
    setState({ busy: true });
    try {
      route(pages.run((await request<Api.Started>("POST", path`/workflows/${workflow.id}/start`, body)).run.id));
    } catch (thrown) {
      setState({ error: thrown as ApiError });
    }
  }

  return (
    <form class="stack" onSubmit={submit}>
      {!takesItem && parameters.length === 0 && <p class="muted">It takes no parameters.</p>}
      {takesItem && (
        <label class="field">
          <span>Item</span>
          <input name="item" required defaultValue={item} placeholder="7, owner/repo#7 or a URL" />
        </label>
      )}
      {parameters.map(([name, parameter]) => (
        <label key={name} class="field">
          <span>
            {name} {!parameter.required && parameter.default === null && <span class="key">optional</span>}
          </span>
          <ParameterInput workflowId={workflow.id} name={name} parameter={parameter} />
          {parameter.description && <span class="small muted">{parameter.description}</span>}
        </label>
      ))}
      {error && (
        <div role="alert">
          <Notice tone="bad">{error.message}</Notice>
        </div>
      )}
      <footer>
        <button type="button" class="button" onClick={close}>
          Go back
        </button>
        <button class="button primary" aria-busy={busy}>
          Start run
        </button>
      </footer>
    </form>
  );
}

function ParameterInput({ workflowId, name, parameter }: { workflowId: string; name: string; parameter: Parameter }) {
  const { type, required, values, hasOptions, allowCustom } = parameter;
  const listed = useQuery<Api.ParameterOptions>(
    hasOptions ? path`/workflows/${workflowId}/parameters/${name}/options` : null,
    topics.config,
  );
  const listId = useId();
  const preset = String(parameter.default ?? "");
  const choices =
    listed.data?.options ??
    (type === "boolean" ? ["true", "false"] : values)?.map((value) => ({ value, label: value }));
  const common = { name: `parameter.${name}`, required: required && preset === "" };
  const problem = listed.data?.error ?? listed.error?.message;

  if (choices?.length && !allowCustom) {
    return (
      <select {...common}>
        {!choices.some(({ value }) => value === preset) && <option value="">{preset}</option>}
        {choices.map(({ value, label }) => (
          <option key={value} value={value} selected={value === preset}>
            {label}
          </option>
        ))}
      </select>
    );
  }
  return (
    <>
      {type === "number" ? (
        <input {...common} type="number" step="any" defaultValue={preset} />
      ) : (
        <input {...common} list={listId} defaultValue={preset} />
      )}
      <datalist id={listId}>
        {choices?.map(({ value, label }) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </datalist>
      {problem && <span class="small toned warn">The choices could not be listed: {problem}</span>}
    </>
  );
}
