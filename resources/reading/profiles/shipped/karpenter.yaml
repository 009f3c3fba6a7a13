# Karpenter, by the condition types in sigs.k8s.io/karpenter/pkg/apis/v1.
- group: karpenter.sh
  kind: NodeClaim
  conditions:
    # These mark a working node as one that may be replaced.
    Consolidatable: ignored
    DisruptionReason: ignored
    Drifted: ignored
    Empty: ignored
    Expired: ignored
    ConsistentStateFound: positive
  counters: [status.lastPodEventTime]
  facts:
    Node: status.nodeName

- group: karpenter.sh
  kind: NodePool
  # Releases before 1.0 write no conditions.
  outcome: optional
  reasons:
    # It stays so until the pool has launched a node.
    NodeRegistrationHealthy/AwaitingReconciliation: ignored
  counters: [status.nodes, status.resources]

- group: [karpenter.k8s.aws, karpenter.azure.com]
  outcome: optional
  ignore: [status.amis, status.capacityReservations, status.securityGroups, status.subnets]
