# On a cluster with no kube-proxy, `install` takes the API server's address from the cluster.
formatVersion: 1
name: cilium-kube-proxy-free
description: Cilium in kube-proxy's place, with no kube-proxy from the start
extends: cilium

defaults:
  kubeProxyReplacement: true

constraints:
  - path: kubeProxyReplacement
    required: true
    oneOf: [true]
    reason: Nothing else implements service addresses.
  - path: k8sServiceHost
    required: true
    reason: Without kube-proxy the API server's service address does not work until Cilium runs.
