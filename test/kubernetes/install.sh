#!/bin/sh
# Installs what the test cluster needs, on Debian, as root: sh test/kubernetes/install.sh
set -eu
tools=${ADISPATCH_TEST_KUBERNETES:-/tmp/adispatch-kubernetes}
version=1.34.3

[ -x "$tools/bin/kubelet" ] || micromamba create -y -q -p "$tools" -c conda-forge \
  kubernetes-server=$version kubernetes-node=$version kubernetes-client=$version etcd &
apt-get update -q
DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends \
  containerd runc containernetworking-plugins busybox-static iproute2 openssl
wait $!
