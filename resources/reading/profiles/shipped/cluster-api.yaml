# Cluster API, by the condition types of its v1beta1 and v1beta2 contracts.
- group: [cluster.x-k8s.io, "*.cluster.x-k8s.io"]
  conditions:
    Remediating: busy
    RollingOut: busy
    ScalingDown: busy
    ScalingUp: busy
    # False until a machine's health check has failed.
    OwnerRemediated: ignored
  # One contract's copy of the other's conditions.
  ignore: [status.deprecated]

- group: [cluster.x-k8s.io, "*.cluster.x-k8s.io"]
  kind: [ClusterClass, ClusterResourceSetBinding, IPAddress, Provider]
  outcome: none

- group: cluster.x-k8s.io
  kind: Machine
  phases:
    # The server exists, and has not joined the cluster as a node.
    Provisioned: progressing
  facts:
    Cluster: spec.clusterName
    Node: status.nodeRef.name
    Version: spec.version

- group: cluster.x-k8s.io
  kind: MachineHealthCheck
  outcome: optional
