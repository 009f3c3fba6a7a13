# Model-labelled statuses; test_survey.py describes the format.
HyperShift NodePool:
  - healthy: {replicas: 2, conditions: [AutoscalingEnabled=False AsExpected, UpdateManagementEnabled=True AsExpected, ValidReleaseImage=True AsExpected, ValidMachineConfig=True AsExpected, UpdatingConfig=False AsExpected, UpdatingVersion=False AsExpected, ReconciliationActive=True ReconciliationActive, AllMachinesReady=True AsExpected, AllNodesHealthy=True AsExpected, AutorepairEnabled=False AsExpected, ReachedIgnitionEndpoint=True AsExpected, Ready=True AsExpected]}
  - degraded: {conditions: ["ValidReleaseImage=False InvalidImage: manifest unknown", Ready=True AsExpected]}
  - progressing: {conditions: ["UpdatingVersion=True AsExpected: Updating version in progress", Ready=True AsExpected]}
  - suspended: {conditions: ["ReconciliationActive=False ReconciliationPaused: Reconciliation paused until: true", Ready=True AsExpected]}
Open Cluster Management ManagedCluster:
  - healthy: {conditions: [HubAcceptedManagedCluster=True HubClusterAdminAccepted, ManagedClusterJoined=True ManagedClusterJoined, ManagedClusterConditionAvailable=True ManagedClusterAvailable, ManagedClusterConditionClockSynced=True ManagedClusterClockSynced]}
  - degraded: {conditions: [HubAcceptedManagedCluster=True HubClusterAdminAccepted, ManagedClusterJoined=True, "ManagedClusterConditionAvailable=Unknown ManagedClusterLeaseUpdateStopped: Registration agent stopped updating its lease."]}
  - progressing: {conditions: [HubAcceptedManagedCluster=True HubClusterAdminAccepted, "ManagedClusterImportSucceeded=False ManagedClusterImporting: Importing resources are applied, wait for resources be available"]}
Open Cluster Management Policy:
  - healthy: {compliant: Compliant, details: [{compliant: Compliant, history: [{message: "NonCompliant; violation"}]}]}
  - degraded: {compliant: NonCompliant, status: [{clustername: a, compliant: NonCompliant}]}
Azure Service Operator:
  - healthy: {provisioningState: Succeeded, statusOfPrimary: available, conditions: [Ready=True Succeeded]}
  - progressing: {conditions: [{type: Ready, status: "False", severity: Warning, reason: WaitingForOwner, message: 'Owner "rg" cannot be found. Progress is blocked until the owner is created.'}]}
  - degraded: {conditions: [{type: Ready, status: "False", severity: Error, reason: StorageAccountAlreadyTaken}]}
  - degraded: {conditions: [{type: Ready, status: "False", severity: Warning, reason: LocationNotAvailableForResourceGroup, message: The provided location is not available}]}
TiDB TidbCluster:
  - healthy: {pd: {phase: Normal, synced: true, members: {a: {health: true}}}, tikv: {phase: Normal, stores: {"1": {state: Up}}, tombstoneStores: {"4": {state: Tombstone}}}, conditions: [Ready=True Ready]}
  - progressing: {tikv: {phase: Upgrade}, conditions: ["Ready=False StatefulSetNotUpToDate: Statefulset(s) are in progress"]}
  - degraded: {tikv: {phase: Normal, stores: {"1": {state: Down}}}, conditions: ["Ready=False TiKVStoreNotUp: TiKV store(s) are not up"]}
Chaos Mesh PodChaos:
  - healthy: {conditions: [Selected=True, AllInjected=True, AllRecovered=False, Paused=False], experiment: {desiredPhase: Run, containerRecords: [{phase: Injected}]}}
    misjudged: degraded
  - healthy: {conditions: [Selected=True, AllInjected=False, AllRecovered=True, Paused=False], experiment: {desiredPhase: Stop, containerRecords: [{phase: Not Injected}]}}
    misjudged: degraded
  - degraded: {conditions: [Selected=False, AllInjected=True, AllRecovered=True, Paused=False], experiment: {desiredPhase: Run}}
ScyllaCluster:
  - healthy: {members: 3, readyMembers: 3, racks: {a: {members: 3, readyMembers: 3, stale: false}}, conditions: [ServiceControllerProgressing=False AsExpected, ServiceControllerDegraded=False AsExpected, Available=True AsExpected, Progressing=False AsExpected, Degraded=False AsExpected]}
  - progressing: {conditions: ["Available=False StatefulSetControllerAvailable_MembersNotUpdated: Only 2 out of 3 member(s) have been updated", Progressing=True WaitingForStatefulSetRollout, Degraded=False AsExpected]}
  - progressing: {conditions: ["Available=False StatefulSetControllerAvailable_MembersNotUpdated: Only 2 out of 3 member(s) have been updated", Progressing=True StatefulSetControllerProgressing_WaitingForMissingObject, Degraded=False AsExpected]}
Crunchy PostgresCluster:
  - healthy: {instances: [{name: a, replicas: 2, readyReplicas: 2, updatedReplicas: 2}], pgbackrest: {repoHost: {ready: true}, repos: [{bound: true, stanzaCreated: true}], scheduledBackups: [{failed: 1, succeeded: 1}]}, conditions: [PGBackRestRepoHostReady=True RepoHostReady, PGBackRestReplicaRepoReady=True StanzaCreated, PGBackRestReplicaCreate=True RepoBackupComplete]}
  - progressing: {instances: [{name: a, replicas: 2, readyReplicas: 1, updatedReplicas: 2}], conditions: [PGBackRestRepoHostReady=True RepoHostReady, PGBackRestReplicaRepoReady=True StanzaCreated]}
  - progressing: {instances: [{name: a, replicas: 2, updatedReplicas: 2}], conditions: ["PGBackRestRepoHostReady=False RepoHostNotReady: pgBackRest dedicated repository host is not ready", "PGBackRestReplicaRepoReady=False StanzaNotCreated: pgBackRest replica create repo is not ready for backups"]}
  - degraded: {conditions: [PGBackRestRepoHostReady=True, "PGBackRestManualBackupSuccessful=False ManualBackupFailed: Manual backup did not complete successfully"]}
Zalando postgresql:
  - healthy: {PostgresClusterStatus: Running}
  - degraded: {PostgresClusterStatus: SyncFailed}
  - progressing: {PostgresClusterStatus: Creating}
MongoDBCommunity:
  - healthy: {phase: Running, currentMongoDBMembers: 3, currentStatefulSetReplicas: 3}
  - progressing: {phase: Pending, message: "ReplicaSet is not yet ready, retrying in 10 seconds"}
  - degraded: {phase: Failed, message: "error validating new Spec"}
Flink FlinkDeployment:
  - healthy: {lifecycleState: STABLE, jobManagerDeploymentStatus: READY, jobStatus: {state: RUNNING, startTime: "1"}, reconciliationStatus: {state: DEPLOYED}}
  - degraded: {lifecycleState: STABLE, jobManagerDeploymentStatus: READY, error: '{"type":"ReconciliationException","message":"no savepoint"}', jobStatus: {state: RUNNING}}
  - suspended: {lifecycleState: SUSPENDED, jobManagerDeploymentStatus: MISSING, jobStatus: {state: FINISHED}}
  - progressing: {lifecycleState: STABLE, jobManagerDeploymentStatus: READY, jobStatus: {state: RESTARTING}, reconciliationStatus: {state: DEPLOYED}}
  - degraded: {lifecycleState: ROLLED_BACK, jobManagerDeploymentStatus: READY, jobStatus: {state: RUNNING}}
Spark SparkApplication:
  - progressing: {applicationState: {state: RUNNING}, lastSubmissionAttemptTime: "2026-01-01T00:00:00Z", terminationTime: null, executorState: {exec-1: RUNNING}}
    misjudged: healthy
  - healthy: {applicationState: {state: COMPLETED}, terminationTime: "2026-01-01T00:00:00Z", executorState: {exec-1: FAILED, exec-2: COMPLETED}}
  - degraded: {applicationState: {state: FAILING, errorMessage: driver pod not found}}
  - progressing: {applicationState: {state: PENDING_RERUN}}
Kyverno ClusterPolicy:
  - healthy: {rulecount: {validate: 1}, validatingadmissionpolicy: {generated: false, message: skip}, conditions: ["Ready=True Succeeded: Ready"]}
  - progressing: {conditions: ["Ready=False Failed: Not ready yet"]}
    misjudged: degraded
Kyverno ValidatingPolicy:
  - healthy: {conditionStatus: {ready: true, conditions: [WebhookConfigured=True Succeeded, RBACPermissionsGranted=True Succeeded]}}
  - degraded: {conditionStatus: {ready: false, conditions: [WebhookConfigured=True Succeeded, "RBACPermissionsGranted=False Failed: missing permissions"]}}
Cilium network policy:
  - healthy: {conditions: ["Valid=True: Policy validation succeeded"]}
  - degraded: {conditions: ["Valid=False: Unable to parse port"]}
  - healthy: {nodes: {a: {enforcing: true, ok: true}}}
Cilium LoadBalancerIPPool:
  - healthy: {conditions: ["cilium.io/PoolConflict=False resolved", "cilium.io/IPsTotal=Unknown noreason: 254", "cilium.io/IPsAvailable=Unknown noreason: 250", "cilium.io/IPsUsed=Unknown noreason: 4"]}
    misjudged: progressing
  - degraded: {conditions: ["cilium.io/PoolConflict=True cidr_overlap: Pool conflicts with another"]}
Calico TigeraStatus:
  - healthy: {conditions: [Degraded=False AllObjectsAvailable, Available=True AllObjectsAvailable, Progressing=False AllObjectsAvailable]}
  - progressing: {conditions: [Degraded=False Unknown, Available=False Unknown, "Progressing=True ResourceNotReady: DaemonSet calico-node is not available (awaiting 1 nodes)"]}
  - degraded: {conditions: [Degraded=True PodFailure, Available=False Unknown]}
KubeVirt VirtualMachine:
  - healthy: {created: true, ready: true, printableStatus: Running, volumeSnapshotStatuses: [{enabled: false, name: a, reason: Snapshot is not supported for this volumeSource type}], conditions: [Ready=True, DataVolumesReady=True AllDVsReady, "LiveMigratable=False DisksNotLiveMigratable: cannot migrate VMI", StorageLiveMigratable=True, AgentConnected=True]}
  - degraded: {created: true, printableStatus: ErrorUnschedulable, conditions: [Ready=False GuestNotRunning, PodScheduled=False Unschedulable]}
  - progressing: {printableStatus: Provisioning, conditions: ["Ready=False VMINotExists: VMI does not exist"]}
    misjudged: degraded
  - suspended: {printableStatus: Paused, conditions: [Paused=True PausedByUser, Ready=False]}
KubeVirt DataVolume:
  - progressing: {phase: WaitForFirstConsumer, conditions: [Bound=False Pending, Ready=False, Running=False]}
  - degraded: {phase: ImportInProgress, restartCount: 7, conditions: [Bound=True Bound, Ready=False, "Running=False Error: Unable to connect to http data source"]}
  - progressing: {phase: CloneScheduled, conditions: [Bound=True Bound, Ready=False, Running=False]}
AWS Controllers DBInstance:
  - healthy: {dbInstanceStatus: available, activityStreamStatus: stopped, dbParameterGroups: [{parameterApplyStatus: in-sync}], conditions: ["ACK.ResourceSynced=True: Resource synced successfully"]}
  - progressing: {dbInstanceStatus: modifying, activityStreamStatus: stopped, conditions: [ACK.ResourceSynced=False]}
  - degraded: {conditions: ["ACK.Recoverable=True: AccessDenied: not authorized", "ACK.ResourceSynced=Unknown: Unable to determine if desired resource state matches latest observed state"]}
  - degraded: {dbInstanceStatus: storage-full, conditions: [ACK.ResourceSynced=True]}
Flagger Canary:
  - healthy: {phase: Initialized, failedChecks: 0, conditions: ["Promoted=True Initialized: Deployment initialization completed."]}
  - progressing: {phase: Progressing, failedChecks: 2, conditions: [Promoted=Unknown Progressing]}
  - degraded: {phase: Failed, conditions: ["Promoted=False Failed: Canary analysis failed, Deployment scaled to zero."]}
  - suspended: {phase: WaitingPromotion, conditions: ["Promoted=Unknown WaitingPromotion: Waiting for approval."]}
Keycloak:
  - healthy: {instances: 1, conditions: [Ready=True, HasErrors=False, RollingUpdate=False]}
  - healthy: {instances: 1, conditions: [Ready=True, "HasErrors=False: warning: You need to specify these fields", RollingUpdate=False, RecreateUpdateUsed=True]}
  - degraded: {conditions: ["Ready=False: Waiting for more replicas", "HasErrors=True: Waiting for pod due to CrashLoopBackOff"]}
OpenTelemetryCollector:
  - healthy: {version: 0.100.0, scale: {replicas: 2, statusReplicas: 2/2}}
  - progressing: {version: 0.100.0, scale: {replicas: 2, statusReplicas: 0/2}}
Grafana GrafanaDashboard:
  - healthy: {hash: ab, conditions: [DashboardSynchronized=True ApplySuccessful]}
  - degraded: {NoMatchingInstances: true, conditions: ["NoMatchingInstance=True EmptyAPIReply: None of the available Grafana instances matched the selector"]}
Grafana:
  - healthy: {stage: complete, stageStatus: success}
  - degraded: {stage: deployment, stageStatus: failed, lastMessage: cannot update}
  - progressing: {stage: ingress, stageStatus: in progress}
OpenShift MachineConfigPool:
  - healthy: {machineCount: 3, readyMachineCount: 3, updatedMachineCount: 3, degradedMachineCount: 0, unavailableMachineCount: 0, conditions: [Updated=True, Updating=False, NodeDegraded=False, RenderDegraded=False, Degraded=False]}
  - degraded: {machineCount: 3, readyMachineCount: 2, degradedMachineCount: 1, conditions: [Updated=False, Updating=True, NodeDegraded=True, Degraded=True]}
