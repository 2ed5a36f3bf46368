#!/bin/sh
# A whole cluster of one node. cluster.ts runs it in the cluster's folder, as the first process of new namespaces.
set -eu
[ $$ = 1 ] || { echo "This must run in namespaces of its own." >&2; exit 1; }
dir=$PWD address=10.99.0.1

# Mounts start out private to this namespace.
for path in /run /var/log /var/lib; do mount -t tmpfs tmpfs $path; done
# The kubelet sets these for the whole machine, so it gets copies.
for name in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops \
  kernel/keys/root_maxkeys kernel/keys/root_maxbytes; do
  [ -e /proc/sys/$name ] || continue
  cat /proc/sys/$name >"sysctl-${name##*/}"
  mount --bind "sysctl-${name##*/}" /proc/sys/$name
done
mount --make-rshared /
ip link set lo up
ip link add node0 type veth peer name node1
ip address add $address/24 dev node0
ip link set node0 up
ip link set node1 up

mkdir cni
cat >cni/10-pods.conflist <<EOF
{ "cniVersion": "0.4.0", "name": "pods", "plugins": [
  { "type": "bridge", "bridge": "pods0", "ipam": { "type": "host-local", "subnet": "10.98.0.0/16" } }
] }
EOF
cat >containerd.toml <<EOF
version = 2
state = "$dir/containerd"
[plugins."io.containerd.internal.v1.opt"]
path = "$dir/opt"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$IMAGE"
restrict_oom_score_adj = true
disable_apparmor = true
containerd.snapshotter = "native"
cni = { bin_dir = "/usr/lib/cni", conf_dir = "$dir/cni" }
EOF
cat >kubelet.yaml <<EOF
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication: { anonymous: { enabled: true }, webhook: { enabled: false } }
authorization: { mode: AlwaysAllow }
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
makeIPTablesUtilChains: false
evictionHard: { memory.available: 1Mi }
imageGCHighThresholdPercent: 100
volumePluginDir: $dir/volume-plugins
resolvConf: ""
EOF

# The only way in is a socket file.
node -e 'const net = require("net");
  net.createServer((from) => {
    const to = net.connect({ port: 6443, host: "127.0.0.1", noDelay: true });
    require("stream").pipeline(from, to, from, () => {});
  }).listen("api.sock")' &

etcd --data-dir /var/lib/etcd --unsafe-no-fsync >etcd.log 2>&1 &
containerd --config containerd.toml >containerd.log 2>&1 &
# A test takes the API server down by creating `outage`, and brings it back by deleting it.
while :; do
  kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address $address --authorization-mode RBAC \
    --tls-cert-file tls.crt --tls-private-key-file tls.key --token-auth-file tokens.csv \
    --service-account-key-file tls.key --service-account-signing-key-file tls.key --service-account-issuer https://test \
    --service-cluster-ip-range 10.97.0.0/24 --kubelet-preferred-address-types InternalIP >>apiserver.log 2>&1 &
  until [ -e outage ]; do sleep 0.2; done
  kill -s KILL $!
  wait $! || :
  while [ -e outage ]; do sleep 0.2; done
done &

ctr -n k8s.io images import --snapshotter native image.tar >import.log 2>&1
until kubectl --kubeconfig inside.yaml get --raw /readyz >/dev/null 2>&1; do sleep 0.3; done
kube-controller-manager --kubeconfig inside.yaml --leader-elect=false --secure-port 0 --root-ca-file tls.crt \
  >controllers.log 2>&1 &
kube-scheduler --kubeconfig inside.yaml --leader-elect=false --secure-port 0 >scheduler.log 2>&1 &
kubelet --config kubelet.yaml --kubeconfig inside.yaml --root-dir "$dir/kubelet" --hostname-override node \
  --node-ip $address >kubelet.log 2>&1 &
wait
