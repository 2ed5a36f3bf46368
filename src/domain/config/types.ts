// The configuration after loading: defaults filled in, durations in ms, sizes in bytes, paths absolute.
// It is plain JSON without secret values, because each run stores the part that it was reserved with.
import type { FieldType, FilterNode } from "../filter/types.ts";
import type { FieldValue, Scalar } from "../item.ts";
import type { AuthSettings } from "./auth-settings.ts";

export interface Config {
  configDir: string;
  /** Of the files' content. */
  hash: string;
  server: { host: string; port: number; allowedHosts: string[] };
  auth: AuthSettings;
  webhooks: { host: string; port: number; secretEnv: string } | null;
  scheduler: { pollingIntervalMs: number; maxConcurrent: number };
  budget: { perDayUsd: number | null };
  /** Its zone also sets the budget day. */
  activeHours: ActiveHours | null;
  workspace: WorkspaceSettings;
  retention: RetentionSettings;
  /** Each channel's `on` is already narrowed to the global list. */
  notifications: { on: NotificationEvent[]; channels: Channel[] };
  identities: Record<string, Identity>;
  sources: Record<string, SourceConfig>;
  workflows: Record<string, Workflow>;
  views: Record<string, View>;
}

/** `from` and `to` are `HH:MM`; if `to` is not later, the span runs over midnight. */
export interface ActiveHours {
  from: string;
  to: string;
  timezone: string;
}

export interface WorkspaceSettings {
  baseDir: string;
  cleanup: "always" | "on_success" | "never";
}

/** `null` is `never`. */
export interface RetentionSettings {
  completedRunsMs: number | null;
  failedRunsMs: number | null;
  blockedRunsMs: number | null;
  maxLogBytes: number;
  cleanupIntervalMs: number;
}

export type NotificationEvent =
  | "retry_block_created"
  | "retry_block_cleared"
  | "lifecycle_action_failed"
  | "recovery_failed"
  | "question"
  | "budget_exceeded"
  | "usage_limit"
  | "login_failed"
  | "pull_request_opened"
  | "follow_up_limit";

export interface Channel {
  id: string;
  type: "webhook";
  format: "json" | "slack" | "discord";
  on: NotificationEvent[];
  url: string | null;
  urlEnv: string | null;
  headersEnv: Record<string, string>;
}

/** Where a secret's value is found at run time. */
export type SecretPlace = { env: string } | { file: string };

export type Identity = {
  id: string;
  /** `null`: `$GITHUB_API_URL`, else GitHub's public API. */
  apiUrl: string | null;
  apiVersion: string | null;
} & (
  | { type: "github_app"; appId: number; installationId: number; privateKey: SecretPlace }
  | { type: "github_token"; token: SecretPlace }
);

export type SourceConfig = GithubSourceConfig | FilesSourceConfig;

export interface GithubSourceConfig {
  id: string;
  type: "github";
  vars: Record<string, string>;
  owner: string;
  repository: string;
  identity: string;
  project: {
    number: number;
    owner: string;
    /** Only when it was given explicitly, since it then wins over every other identity. */
    identity: string | null;
    fields: Record<string, "single_select" | "text" | "iteration" | "number" | "date">;
  } | null;
}

export interface FilesSourceConfig {
  id: string;
  type: "files";
  vars: Record<string, string>;
  path: string;
  closedWhen: Record<string, string[]>;
  commentsHeading: string;
  fields: Record<string, Exclude<FieldType, "object[]">>;
  webUrl: string | null;
}

/** A schedule or manual trigger with `sources` gives one run for each of them, without an item. */
export type Trigger =
  | { type: "source"; sources: string[] }
  | { type: "schedule"; cron: string; timezone: string; catchUp: "none" | "latest"; sources?: string[] }
  | { type: "manual"; sources?: string[] };

export interface Workflow {
  id: string;
  name: string;
  /** Relative to the config directory. */
  file: string;
  enabled: boolean;
  priority: number;
  maxConcurrent: number;
  maxConcurrentPerSource: number | null;
  identity: string | null;
  trigger: Trigger;
  filter: FilterNode | null;
  cancelWhen: FilterNode | null;
  /** `once` is the default: a handled item rests until it has stopped matching and matches again. */
  repeat: "once" | "always" | "on_new_commit";
  /** `{ authors: [] }` is the default. */
  trust: "anyone" | { authors: string[] };
  itemPriority: { rules: { when: FilterNode; value: number }[]; default: number };
  retry: { maxTechnicalFailures: number; maxRunsPerItem: number };
  budget: { perRunUsd: number | null; perDayUsd: number | null };
  /** In place of the global ones. */
  activeHours: ActiveHours | null;
  followUp: { on: ("comment" | "review" | "check_failure")[]; max: number } | null;
  shellFilter: CheckScript | null;
  conditions: { workflow: CheckScript[]; item: CheckScript[] };
  parameters: Record<string, Parameter>;
  execute: Execute;
  /** By hook name: `on_start`, `on_result.approved` and so on. An undefined hook is absent; `[]` is present. */
  hooks: Record<string, Action[]>;
}

export interface CheckScript {
  name: string | null;
  command: string;
  args: string[];
  timeoutMs: number;
  cacheMs: number;
}

export interface Parameter {
  type: "string" | "number" | "boolean" | "enum";
  required: boolean;
  default: Scalar | null;
  description: string | null;
  values: string[] | null;
  allowCustom: boolean;
  optionsFrom: OptionsFrom | null;
}

export type OptionsFrom = { timeoutMs: number; cacheMs: number } & (
  | { github: "branches" | "tags"; source: string; limit: number }
  | { command: string; args: string[]; secrets: Record<string, Secret> }
);

export type Secret = { delivery: "env" | "file" } & (
  | SecretPlace
  | {
      identity: string;
      permissions: Record<string, string> | null;
      /** Bare repository names, in addition to the workflow's own. */
      repositories: string[] | "all";
    }
);

/** A program to run. `command` is absolute or a bare name; `args` and `env` values are templates. */
export interface Program {
  command: string;
  args: string[];
  env: Record<string, string>;
  secrets: Record<string, Secret>;
}

/** Per million tokens. */
export interface Price {
  input: number;
  cachedInput: number;
  output: number;
}

export interface Agent {
  name: "claude" | "codex";
  /** A template; a `prompt_file` is read when the config is loaded. */
  prompt: string;
  model: string | null;
  access: "edit" | "read_only";
  /** Literal. */
  args: string[];
  price: Price | null;
}

/** It gets the worker's `env` and `secrets`. `args` are templates. */
export type StepCommand = Pick<Program, "command" | "args">;

export interface KubernetesSettings {
  image: string;
  /** `null` leaves these two to the kubeconfig. */
  namespace: string | null;
  context: string | null;
  resources: object;
  nodeSelector: Record<string, string>;
  tolerations: object[];
  serviceAccount: string | null;
  startTimeoutMs: number;
  /** Merged into the Job's pod template. */
  pod: { metadata?: object; spec?: object };
}

export interface ContainerMount {
  /** Whether `source` is relative to the workspace. Otherwise it is absolute. */
  inWorkspace: boolean;
  source: string;
  target: string;
  readOnly: boolean;
}

export interface ContainerSettings {
  engine: "docker" | "podman";
  image: string;
  pull: "never" | "missing" | "always";
  /** The workspace is always one of them. */
  mounts: ContainerMount[];
  workspaceTarget: string;
  workdir: string;
  memoryBytes: number | null;
  cpus: number | null;
  pids: number;
  /** `null` is the daemon's uid and gid. */
  user: string | null;
  network: string;
}

/** With an `agent`, `command` is its name and `args` is empty. An empty `command` is the image's own. */
export interface Execute extends Program {
  type: "shell" | "container" | "kubernetes";
  container?: ContainerSettings;
  kubernetes?: KubernetesSettings;
  agent: Agent | null;
  /** Both are templates. `ref: null` is the default branch. */
  checkout: { ref: string | null; branch: string } | null;
  setup: StepCommand | null;
  /** `attempts` counts the worker's goes, the first included. */
  verify: (StepCommand & { attempts: number }) | null;
  workingDirectory: string;
  createDirectory: boolean;
  maxDurationMs: number | null;
  idleTimeoutMs: number | null;
  cancelGraceMs: number;
  keep: string[];
  keepMaxBytes: number;
}

export interface ItemUpdate {
  labels: { add: string[]; remove: string[] };
  /** GitHub project fields; `null` clears one. */
  project: Record<string, string | number | null>;
  /** Front-matter keys of an item file; `null` removes one. */
  fields: Record<string, FieldValue>;
}

export type Action = {
  id: string;
  continueOnError: boolean;
  retry: { maxAttempts: number; delayMs: number };
} & (
  | ({ type: "source.update" } & ItemUpdate)
  | { type: "source.comment"; message: string; identity: string | null; key: string | null }
  | {
      type: "source.review";
      message: string;
      identity: string | null;
      verdict: "comment" | "approve" | "request_changes";
    }
  | {
      type: "source.pull_request";
      title: string;
      body: string;
      draft: boolean;
      labels: string[];
      identity: string | null;
    }
  | ({ type: "shell"; timeoutMs: number } & Program)
);

export interface ViewColumn {
  field: string;
  label: string;
  link: string | null;
  type: FieldType;
}

export interface SortKey {
  field: string;
  direction: "asc" | "desc";
  order: string[] | null;
}

export interface View {
  id: string;
  title: string;
  file: string;
  sources: string[];
  filter: FilterNode | null;
  columns: ViewColumn[];
  sort: SortKey[];
  groupByFirst: boolean;
  exclusive: boolean;
  hideEmptySections: boolean;
  /** `filter: null` is the `rest` section. `columns` and `sort` are the view's unless the section has its own. */
  sections: { title: string; filter: FilterNode | null; columns: ViewColumn[]; sort: SortKey[] }[];
}

/** One finding of the loader, printed as `file:line: path: message`. */
export interface ConfigProblem {
  file: string;
  line: number | null;
  path: string;
  message: string;
}

export type LoadedConfig =
  | { ok: true; config: Config; warnings: ConfigProblem[] }
  | { ok: false; errors: ConfigProblem[]; warnings: ConfigProblem[] };
