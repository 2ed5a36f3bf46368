import { matching, PositiveDuration, Scalar, ScalarMap, Text, type } from "./values.ts";

export const Image = matching(/^[^\s-]\S*$/, "an image's name, such as ghcr.io/example/worker:1");

const Namespace = matching(/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/, 'a name of up to 63 of a-z, 0-9 and "-"');
const Quantity = type(/^(\d+\.?\d*|\.\d+)([KMGTPE]i|[mkMGTPE]|[eE]\d+)?$/)
  .or("number >= 0")
  .describe("a Kubernetes quantity, such as 2, 500m or 4Gi");
const Quantities = type({ "[string]": Quantity });
const Anything = type({ "[string]": "unknown" });

const Toleration = type({
  "+": "reject",
  "key?": Text,
  "operator?": "'Equal' | 'Exists'",
  "value?": Scalar,
  "effect?": "'NoSchedule' | 'PreferNoSchedule' | 'NoExecute'",
  "tolerationSeconds?": "number.integer",
});

export const kubernetesResources = { "requests?": Quantities, "limits?": Quantities } as const;

/** The keys of `execute` that only `type: kubernetes` has. */
export const kubernetesKeys = {
  "namespace?": Namespace,
  "context?": Text,
  "node_selector?": ScalarMap,
  "tolerations?": Toleration.array(),
  "service_account?": Text,
  "start_timeout?": PositiveDuration,
  "pod?": { "+": "reject", "metadata?": Anything, "spec?": Anything },
} as const;
