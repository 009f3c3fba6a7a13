# Longhorn
- group: longhorn.io
  kind: Volume
  rules:
    - when: {status.robustness: [faulted, degraded]}
      verdict: degraded
    # The robustness of a volume that nothing uses reads "unknown".
    - when:
        status.state: detached
        status.conditions[?(@.type=="Scheduled")].status: true
      verdict: suspended
      message: The volume is attached to no node.
  ignore: [status.kubernetesStatus]
  counters: [status.actualSize]
  facts:
    Claim: status.kubernetesStatus.pvcName
    Claim namespace: status.kubernetesStatus.namespace
    Node: status.currentNodeID
    Replicas: spec.numberOfReplicas
    Last backup: status.lastBackupAt
