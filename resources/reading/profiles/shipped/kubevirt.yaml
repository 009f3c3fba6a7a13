# KubeVirt and its data importer, by the types in kubevirt.io/api and containerized-data-importer-api.
- group: kubevirt.io
  kind: [VirtualMachine, VirtualMachineInstance]
  conditions:
    # These say what a machine can do, or what would take effect at its next start.
    AgentConnected: ignored
    AgentVersionNotSupported: ignored
    LiveMigratable: ignored
    RestartRequired: ignored
    StorageLiveMigratable: ignored
  ignore: [status.migrationState, status.volumeSnapshotStatuses]

- group: kubevirt.io
  kind: VirtualMachine
  rules:
    - when: {status.printableStatus: [Stopped, Paused]}
      verdict: suspended

- group: [instancetype.kubevirt.io, migrations.kubevirt.io]
  outcome: none

- group: cdi.kubevirt.io
  kind: [CDIConfig, StorageProfile]
  outcome: none

- group: cdi.kubevirt.io
  kind: DataVolume
  rules:
    - when: {status.phase: [WaitForFirstConsumer, PendingPopulation]}
      verdict: suspended
      message: Its volume is filled when a machine first uses it.
  conditions:
    # It tells of the Pod that copies the data, which ends when that is done.
    Running: ignored
  details: ['status.conditions[?(@.type=="Running")].message']

- group: cdi.kubevirt.io
  kind: DataSource
  normal:
    - when: {metadata.labels.app\.kubernetes\.io/managed-by: ssp-operator}
      reason: NotFound
      why: It is a stock boot source, which stays empty until someone provides its image.
