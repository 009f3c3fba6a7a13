# CloudNativePG
- group: postgresql.cnpg.io
  kind: Cluster
  rules:
    - when:
        metadata.annotations.cnpg\.io/reconciliationLoop: disabled
      verdict: suspended
      reason: ReconciliationDisabled
      message: The annotation cnpg.io/reconciliationLoop keeps the operator away.
  conditions:
    ContinuousArchiving: positive
  phases:
    Waiting for user action: suspended
  facts:
    Primary: status.currentPrimary
    Instances: spec.instances
    Ready: status.readyInstances
    Image: status.image
    Last backup: status.lastSuccessfulBackup
    Recoverable from: status.firstRecoverabilityPoint

- group: postgresql.cnpg.io
  kind: Backup
  phases:
    running: progressing
  references:
    - {path: spec.cluster, group: postgresql.cnpg.io, kind: Cluster}
