import { checking, fine, type Finding } from "../../domain/checkup.ts";
import type { KubernetesSettings } from "../../domain/config/types.ts";
import { ClusterApi, loadKubeconfig, placeIn, tolerate } from "./api.ts";

const FIX = "Check the kubeconfig, `context` and `namespace`, and give the daemon the role in deploy/rbac.yaml.";
const INVALID = 422;

export function checkCluster(settings: KubernetesSettings): Promise<Finding[]> {
  return checking("cluster", FIX, async () => {
    const { context, namespace } = placeIn(loadKubeconfig(settings.context), settings);
    const api = new ClusterApi(context, namespace);
    await api.call("GET", "pods", { query: { limit: "1" } });
    // The right and the namespace are checked before the object is, so an empty one is enough to ask.
    for (const resource of ["jobs", "secrets"] as const) {
      await api.call("POST", resource, { query: { dryRun: "All" }, body: {} }).catch(tolerate(INVALID));
    }
    return [fine("cluster", `${context} answers, and lets the daemon run Jobs in ${namespace}.`)];
  });
}
