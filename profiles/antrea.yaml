# Antrea in its default mode. For another tunnel, extend this profile and give its dataPath.
formatVersion: 1
name: antrea
description: Antrea with a Geneve overlay
extends: generic

chart: antrea
repo: https://charts.antrea.io
release: antrea
namespace: kube-system

targets: [DaemonSet/antrea-agent, Deployment/antrea-controller]
agent: DaemonSet/antrea-agent
apiEndpoint:
  url: kubeAPIServerOverride
nodePodCidrs: {unless: nodeIPAM.enable}
podCidr: {value: nodeIPAM.clusterCIDRs, if: nodeIPAM.enable}
serviceCidr: {value: serviceCIDR, ipv6Value: serviceCIDRv6}

dataPath:
  name: Geneve
  passages:
    - {protocol: UDP, port: 6081, purpose: Geneve, device: genev_sys_6081}
    - {protocol: TCP, port: 10349, purpose: antrea-controller}
  overhead: 50
  mtuValue: defaultMTU
  kernel:
    - {option: OPENVSWITCH, module: openvswitch}
    - {option: GENEVE, module: geneve}
  cni: {binValue: cni.hostBinPath, file: 10-antrea.conflist}

constraints:
  - path: trafficEncapMode
    oneOf: [encap]
    reason: The ports and the MTU that this profile checks are those of an overlay.
  - path: tunnelType
    oneOf: [geneve]
    reason: The ports and the MTU that this profile checks are Geneve's.
