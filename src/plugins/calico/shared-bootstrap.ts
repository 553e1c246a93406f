import type { BootstrapKnowledge } from '../../model/bootstrap.ts';

/** What holds with the operator and without it. */
export const sharedBootstrap: BootstrapKnowledge = {
  // An init container writes the CNI config before the agent ever looks for Typha.
  servesAgent: ({ kind, metadata }) => kind === 'Deployment' && metadata.name === 'calico-typha',
  conditionReason: /^Calico/,
  logSigns: [
    {
      pattern: /BGP not established|BIRD is not ready/,
      cause: 'BGP sessions between the nodes do not come up',
      hint: 'Let TCP port 179 pass between the nodes and check which address each node detected, or use VXLAN with BGP off.',
    },
    {
      pattern: /Didn't find any ready Typha|Typha discovery enabled but discovery failed|Failed to connect to typha/i,
      cause: 'it cannot reach Typha',
      hint: 'Check that calico-typha runs, and let TCP port 5473 pass between the nodes.',
    },
    {
      pattern: /Unable to auto-detect an IPv[46] address|Couldn't autodetect an IPv[46] address/,
      cause: "it cannot detect the node's address",
      hint: 'Choose another method of address detection, such as `kubernetes: NodeInternalIP`.',
    },
  ],
};
