# Workers have a namespace of their own: whoever may create a Job in a namespace can read all of its Secrets.
apiVersion: v1
kind: Namespace
metadata:
  name: adispatch
---
apiVersion: v1
kind: Namespace
metadata:
  name: adispatch-workers
  labels:
    pod-security.kubernetes.io/enforce: baseline
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: adispatchd
  namespace: adispatch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: adispatchd
  namespace: adispatch-workers
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, get, delete]
  # A Secret is deleted with its Job. `patch` renews a token.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, patch]
  # `patch` makes the kubelet fetch a renewed token at once, and `delete` frees an ended pod's place at once.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, patch, delete]
  # Output, signals and files. An exec over WebSocket needs `get`, and on newer clusters `create` as well.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
  # Only an event says why a Job got no pod.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: adispatchd
  namespace: adispatch-workers
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: adispatchd
subjects:
  - kind: ServiceAccount
    name: adispatchd
    namespace: adispatch
