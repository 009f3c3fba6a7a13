# MinIO operator, whose state is a sentence
- group: minio.min.io
  kind: Tenant
  rules:
    - when: {status.healthStatus: yellow}
      verdict: degraded
      reason: ReducedAvailability
      messageFrom: status.healthMessage
  phases:
    Different versions across MinIO Pools: degraded
  counters: [status.usage]
  facts:
    Health: status.healthStatus
    Drives online: status.drivesOnline
    Drives offline: status.drivesOffline
    Write quorum: status.writeQuorum
