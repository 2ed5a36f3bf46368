# The daemon itself. Apply rbac.yaml first; docs/kubernetes.md has the steps.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: adispatchd
  namespace: adispatch
spec:
  # The database needs a block volume: its locks do not hold on NFS.
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 50Gi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: adispatchd
  namespace: adispatch
spec:
  # One daemon owns a data directory. Runs go on while it is replaced, and the new one adopts them.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: adispatchd
  template:
    metadata:
      labels:
        app.kubernetes.io/name: adispatchd
    spec:
      serviceAccountName: adispatchd
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      initContainers:
        # An empty volume gets the sample project, for you to replace.
        - name: init
          image: &image registry.example.com/adispatchd:0.1.0
          command: [sh, -c, '[ -e "$ADISPATCH_CONFIG_DIR" ] || adispatch init']
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts: &mounts
            - { name: volume, mountPath: /var/lib/adispatch }
            - { name: tmp, mountPath: /tmp }
      containers:
        - name: daemon
          image: *image
          envFrom:
            - secretRef: { name: adispatchd, optional: true }
          resources:
            requests: { cpu: 200m, memory: 256Mi }
            limits: { memory: 1Gi }
          # The API listens on loopback, where the kubelet's own HTTP probe cannot reach it.
          readinessProbe:
            exec:
              command: [curl, --fail, --silent, "http://127.0.0.1:8787/ready"]
            timeoutSeconds: 5
          securityContext: *confined
          volumeMounts: *mounts
      volumes:
        - name: volume
          persistentVolumeClaim:
            claimName: adispatchd
        - name: tmp
          emptyDir: {}
