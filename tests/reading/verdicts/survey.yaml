# Model-labelled statuses; test_survey.py describes the format.
Percona PerconaXtraDBCluster:
  - progressing: {state: initializing, size: 6, ready: 2, pxc: {size: 3, ready: 1, status: initializing}, conditions: [initializing=True@1]}
  - healthy: {state: ready, size: 6, ready: 6, pxc: {size: 3, ready: 3, status: ready}, conditions: [initializing=True@1, Error=True@2 ErrorReconcile, initializing=True@3, ready=True@4]}
  - degraded: {state: error, message: ["Error: wrong PXC options"], conditions: [ready=True@1, "Error=True@2 ErrorReconcile: wrong PXC options"]}
  - suspended: {state: paused, conditions: [ready=True@1, stopping=True@2, paused=True@3]}
RabbitMQ RabbitmqCluster:
  - healthy: {conditions: [AllReplicasReady=True AllPodsAreReady, ClusterAvailable=True AtLeastOneEndpointAvailable, "NoWarnings=False MemoryRequestAndLimitDifferent: RabbitMQ container memory resource request and limit must be equal", ReconcileSuccess=True Success]}
  - progressing: {conditions: ["AllReplicasReady=False NotAllPodsReady: 0/3 Pods ready", "ClusterAvailable=False NoEndpointsAvailable: The service has no endpoints available", NoWarnings=True NoWarnings, ReconcileSuccess=Unknown Initialising]}
  - degraded: {conditions: [AllReplicasReady=True AllPodsAreReady, ClusterAvailable=True, "ReconcileSuccess=False UnsupportedOperation: Cluster Scale down not supported"]}
Cluster API MachineDeployment:
  - healthy: {phase: Running, replicas: 3, readyReplicas: 3, availableReplicas: 3, upToDateReplicas: 3, conditions: [Available=True Available, RollingOut=False NotRollingOut, Remediating=False NotRemediating, ScalingDown=False NotScalingDown, ScalingUp=False NotScalingUp, MachinesReady=True Ready, MachinesUpToDate=True UpToDate, Paused=False NotPaused, Deleting=False NotDeleting]}
  - progressing: {phase: Running, replicas: 1, readyReplicas: 1, conditions: [Available=True Available, RollingOut=True RollingOut, MachinesUpToDate=False NotUpToDate, Paused=False NotPaused]}
  - degraded: {phase: Running, replicas: 3, readyReplicas: 2, conditions: [Available=True Available, "Remediating=True Remediating: Machine a is unhealthy", "MachinesReady=False NotReady: Node failed to report Ready"]}
  - suspended: {phase: Running, conditions: [Available=True Available, Paused=True Paused]}
  - {progressing: {observedGeneration: 2, phase: Running, conditions: [Available=True]}, generation: 3}
KubeRay RayCluster:
  - healthy: {state: ready, desiredWorkerReplicas: 2, readyWorkerReplicas: 2, availableWorkerReplicas: 2, conditions: [HeadPodReady=True HeadPodRunningAndReady, RayClusterProvisioned=True AllPodRunningAndReadyFirstTime, RayClusterSuspended=False RayClusterSuspended, RayClusterSuspending=False RayClusterSuspending]}
  - progressing: {desiredWorkerReplicas: 2, conditions: ["HeadPodReady=False ContainersNotReady: containers with unready status: [ray-head]", RayClusterProvisioned=False RayClusterPodsProvisioning]}
  - progressing: {state: ready, desiredWorkerReplicas: 4, readyWorkerReplicas: 1, conditions: [HeadPodReady=True, RayClusterProvisioned=True]}
  - degraded: {conditions: [HeadPodReady=True, "ReplicaFailure=True FailedCreateWorkerPod: exceeded quota"]}
KubeRay RayJob:
  - progressing: {jobDeploymentStatus: Running, jobStatus: RUNNING, startTime: "2026-01-01T00:00:00Z", rayClusterStatus: {state: ready}}
  - healthy: {jobDeploymentStatus: Complete, jobStatus: SUCCEEDED, succeeded: 1, failed: 0, startTime: "2026-01-01T00:00:00Z", endTime: "2026-01-01T01:00:00Z"}
  - degraded: {jobDeploymentStatus: Failed, jobStatus: FAILED, reason: AppFailed, failed: 1, rayClusterStatus: {state: ready}}
Kueue Workload:
  - progressing: {conditions: ["QuotaReserved=False Pending: couldn't assign flavors to pod set main: insufficient unused quota for cpu"]}
  - healthy: {conditions: [QuotaReserved=True QuotaReserved, Admitted=True Admitted, "Evicted=False QuotaReserved: Previously: Exceeded the PodsReady timeout", Requeued=True BackoffFinished, PodsReady=True Started]}
  - degraded: {conditions: [QuotaReserved=True, Admitted=True, "Finished=True Failed: Job has reached the specified backoff limit"]}
  - healthy: {conditions: [QuotaReserved=True QuotaReserved, Admitted=True Admitted, Finished=True Succeeded]}
Kueue ClusterQueue:
  - healthy: {pendingWorkloads: 4, admittedWorkloads: 2, conditions: ["Active=True Ready: Can admit new workloads"]}
  - degraded: {pendingWorkloads: 4, conditions: ["Active=False FlavorNotFound: Can't admit new workloads"]}
  - suspended: {conditions: ["Active=False Stopped: Can't admit new workloads: is stopped"]}
Fleet GitRepo:
  - healthy: {readyClusters: 2, desiredReadyClusters: 2, gitJobStatus: Current, display: {readyBundleDeployments: 2/2}, summary: {ready: 2, desiredReady: 2}, conditions: [Ready=True, GitPolling=True, Reconciling=False, Stalled=False, Accepted=True]}
  - degraded: {display: {state: ErrApplied}, summary: {errApplied: 1, desiredReady: 1}, conditions: ["Ready=False: ErrApplied(1) [Cluster local: chart requires kubeVersion]", Accepted=True]}
  - progressing: {display: {state: WaitApplied}, conditions: ["Ready=False: WaitApplied(1) [Cluster local]", Accepted=True]}
Metal3 BareMetalHost:
  - healthy: {operationalStatus: OK, errorCount: 0, errorMessage: "", poweredOn: true, provisioning: {state: provisioned}}
  - progressing: {operationalStatus: OK, errorCount: 0, errorMessage: "", provisioning: {state: inspecting}}
  - degraded: {operationalStatus: error, errorType: registration error, errorMessage: Failed to get power state, provisioning: {state: registering}}
  - healthy: {operationalStatus: OK, provisioning: {state: provisioned}, conditions: [Manageable=True Manageable, Provisioned=True Provisioned, AvailableForProvisioning=False NotAvailable, Ready=True, Progressing=False NotProgressing]}
VolSync ReplicationSource:
  - healthy: {lastSyncTime: "2026-01-01T00:00:00Z", latestMoverStatus: {result: Successful}, conditions: ["Synchronizing=False WaitingForSchedule: Waiting for next scheduled synchronization"]}
  - progressing: {latestMoverStatus: {result: Successful}, conditions: [Synchronizing=True SyncInProgress]}
  - degraded: {latestMoverStatus: {result: Failed, logs: repository is locked}, conditions: [Synchronizing=True SyncInProgress]}
  - degraded: {conditions: ["Synchronizing=False Error: the peer list contains the node itself"]}
Hive ClusterDeployment:
  - healthy: {powerState: Running, conditions: [Ready=True Running, Provisioned=True Provisioned, Hibernating=False ResumingOrRunning, Unreachable=False ClusterReachable, ProvisionFailed=False ProvisionSucceeded, ProvisionStopped=False ProvisionNotStopped, RequirementsMet=True AllRequirementsMet, AWSPrivateLinkReady=Unknown Initialized, AWSPrivateLinkFailed=Unknown Initialized, ActiveAPIURLOverride=Unknown Initialized]}
  - suspended: {powerState: Hibernating, conditions: [Hibernating=True Hibernating, Ready=False StoppingOrHibernating, Unreachable=True ErrorConnectingToCluster]}
    misjudged: degraded
  - degraded: {conditions: [ProvisionFailed=True AWSInsufficientCapacity, ProvisionStopped=True InstallAttemptsLimitReached, Provisioned=False ProvisionStopped, Ready=Unknown Initialized]}
  - progressing: {powerState: WaitingForNodes, conditions: [Hibernating=False ResumingOrRunning, Ready=False WaitingForNodes, Provisioned=True]}
Gatekeeper ConstraintTemplate:
  - healthy: {created: true, byPod: [{id: audit, observedGeneration: 1}]}
  - degraded: {created: false, byPod: [{id: audit, errors: [{code: ingest_error, message: "rego_parse_error: unexpected token"}]}]}
  - degraded: {created: true, byPod: [{id: audit, errors: [{code: ingest_error, message: could not ingest Rego}]}]}
Gatekeeper constraint:
  - healthy: {totalViolations: 0, byPod: [{id: audit, enforced: true}]}
VerticalPodAutoscaler:
  - healthy: {conditions: [RecommendationProvided=True], recommendation: {containerRecommendations: [{containerName: a}]}}
  - degraded: {conditions: ["NoPodsMatched=True NoPodsMatched: No pods match this VPA object", RecommendationProvided=True]}
  - degraded: {conditions: ["ConfigUnsupported=True: Cannot read targetRef", RecommendationProvided=False]}
  - progressing: {conditions: [RecommendationProvided=False], recommendation: {}}
K8ssandra CassandraDatacenter:
  - healthy: {cassandraOperatorProgress: Ready, conditions: [Healthy=True, Stopped=False, ReplacingNodes=False, Updating=False, RollingRestart=False, Resuming=False, ScalingDown=False, Valid=True, Initialized=True, Ready=True]}
  - progressing: {cassandraOperatorProgress: Updating, conditions: [Healthy=True, RollingRestart=True, Valid=True, Ready=True]}
  - progressing: {cassandraOperatorProgress: Updating, conditions: [Healthy=True]}
    misjudged: healthy
  - degraded: {cassandraOperatorProgress: Updating, conditions: [Ready=True, ScalingDown=True, "Valid=False notEnoughSpaceToScaleDown: Not enough free space available to decommission"]}
Kubeflow PyTorchJob:
  - progressing: {startTime: "2026-01-01T00:00:00Z", replicaStatuses: {Worker: {active: 2}}, conditions: [Created=True PyTorchJobCreated, Running=True PyTorchJobRunning]}
  - healthy: {startTime: "2026-01-01T00:00:00Z", completionTime: "2026-01-01T01:00:00Z", conditions: [Created=True PyTorchJobCreated, Running=False PyTorchJobRunning, Succeeded=True PyTorchJobSucceeded]}
  - degraded: {conditions: [Created=True, Running=False PyTorchJobRunning, Failed=True PyTorchJobFailed]}
  - progressing: {conditions: [Created=True PyTorchJobCreated]}
WebLogic Domain:
  - healthy: {conditions: [Available=True, Completed=True], servers: [{state: RUNNING, health: {overallHealth: ok}}, {state: SHUTDOWN, stateGoal: SHUTDOWN}]}
  - progressing: {conditions: [Available=True, Completed=False, Rolling=True]}
  - degraded: {reason: Introspection, conditions: [Failed=True Introspection, Available=False, Completed=False]}
CSI addons VolumeReplication:
  - healthy: {state: Secondary, message: volume is marked secondary, conditions: [Completed=True Demoted, Degraded=False Healthy, Resyncing=False NotResyncing]}
  - degraded: {state: Unknown, conditions: [Completed=False FailedToPromote, Degraded=True Error, Resyncing=False NotResyncing]}
Velero Backup:
  - healthy: {phase: Completed, warnings: 3, progress: {itemsBackedUp: 40, totalItems: 40}, hookStatus: {hooksAttempted: 1}}
  - degraded: {phase: FailedValidation, validationErrors: [storage location does not exist]}
  - progressing: {phase: WaitingForPluginOperations}
  - progressing: {phase: New}
Velero BackupRepository:
  - degraded: {phase: NotReady, message: "error to connect to backup repo"}
  - healthy: {phase: Ready, recentMaintenance: [{result: Failed, message: out of memory}, {result: Succeeded}]}
Strimzi KafkaRebalance:
  - progressing: {conditions: [PendingProposal=True]}
  - progressing: {conditions: [Rebalancing=True]}
  - degraded: {conditions: ["NotReady=True CruiseControlRestException: Error processing POST request"]}
KEDA ScaledObject:
  - healthy: {health: {s0-kafka: {numberOfFailures: 0, status: Happy}}, conditions: [Ready=True ScaledObjectReady, "Active=False ScalerNotActive: Scaling is not performed because triggers are not active", Fallback=False NoFallbackFound, Paused=False ScaledObjectUnpaused]}
  - degraded: {health: {s0-kafka: {numberOfFailures: 9, status: Failing}}, conditions: [Ready=True ScaledObjectReady, Active=False ScalerNotActive, Fallback=False NoFallbackFound]}
  - degraded: {conditions: ["Ready=Unknown PartialTriggerError: Some triggers defined in ScaledObject are not working correctly", Active=True ScalerActive]}
  - suspended: {conditions: [Ready=True ScaledObjectReady, Paused=True ScaledObjectPaused]}
Tekton PipelineRun:
  - healthy: {conditions: ["Succeeded=True Completed: Tasks Completed: 3 (Failed: 0, Cancelled 0), Skipped: 1"], skippedTasks: [{name: a, reason: When Expressions evaluated to false}]}
  - degraded: {conditions: ["Succeeded=False CouldntGetTask: Pipeline can't be Run; it contains Tasks that don't exist"]}
  - progressing: {conditions: [Succeeded=Unknown ResolvingPipelineRef]}
  - degraded: {conditions: ["Succeeded=False PipelineRunTimeout: failed to finish within 1h"]}
OpenShift ClusterVersion:
  - healthy: {history: [{state: Completed}, {state: Partial}], conditions: ["RetrievedUpdates=False NoChannel: The update channel has not been configured.", ImplicitlyEnabledCapabilities=False AsExpected, ReleaseAccepted=True PayloadLoaded, Available=True, Failing=False, Progressing=False, Upgradeable=False AdminAckRequired]}
  - progressing: {conditions: [Available=True, Failing=False, "Progressing=True: Working towards 4.16.3: 110 of 894 done"]}
  - degraded: {conditions: [Available=True, Failing=True ClusterOperatorDegraded, Progressing=False ClusterOperatorDegraded]}
HyperShift NodePool:
  - healthy: {replicas: 2, conditions: [AutoscalingEnabled=False AsExpected, UpdateManagementEnabled=True AsExpected, ValidReleaseImage=True AsExpected, ValidMachineConfig=True AsExpected, UpdatingConfig=False AsExpected, UpdatingVersion=False AsExpected, ReconciliationActive=True ReconciliationActive, AllMachinesReady=True AsExpected, AllNodesHealthy=True AsExpected, AutorepairEnabled=False AsExpected, ReachedIgnitionEndpoint=True AsExpected, Ready=True AsExpected]}
  - degraded: {conditions: ["ValidReleaseImage=False InvalidImage: manifest unknown", Ready=True AsExpected]}
  - progressing: {conditions: ["UpdatingVersion=True AsExpected: Updating version in progress", Ready=True AsExpected]}
  - suspended: {conditions: ["ReconciliationActive=False ReconciliationPaused: Reconciliation paused until: true", Ready=True AsExpected]}
    misjudged: healthy
Open Cluster Management ManagedCluster:
  - healthy: {conditions: [HubAcceptedManagedCluster=True HubClusterAdminAccepted, ManagedClusterJoined=True ManagedClusterJoined, ManagedClusterConditionAvailable=True ManagedClusterAvailable, ManagedClusterConditionClockSynced=True ManagedClusterClockSynced]}
  - degraded: {conditions: [HubAcceptedManagedCluster=True HubClusterAdminAccepted, ManagedClusterJoined=True, "ManagedClusterConditionAvailable=Unknown ManagedClusterLeaseUpdateStopped: Registration agent stopped updating its lease."]}
    misjudged: progressing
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
    misjudged: progressing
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
Kargo Stage:
  - healthy: {health: {status: Healthy}, lastPromotion: {status: {phase: Succeeded}}, freightHistory: [{verificationHistory: [{phase: Failed}]}], conditions: [Ready=True Verified, Healthy=True Healthy, Verified=True Verified]}
  - progressing: {conditions: ["Ready=False NoFreight: Stage has no current Freight", Healthy=Unknown NoFreight]}
  - progressing: {conditions: [Promoting=True ActivePromotion, Ready=False ActivePromotion, Healthy=True]}
  - degraded: {health: {status: Unhealthy, issues: [Application is degraded]}, conditions: [Ready=False Unhealthy, Healthy=False Unhealthy]}
Carvel PackageInstall:
  - healthy: {friendlyDescription: Reconcile succeeded, deploy: {exitCode: 0, finished: true}, conditions: [ReconcileSucceeded=True]}
  - progressing: {friendlyDescription: Reconciling, conditions: [Reconciling=True]}
  - degraded: {usefulErrorMessage: Expected to find at least one version, conditions: [ReconcileFailed=True]}
  - {suspended: {friendlyDescription: Canceled/paused}, spec: {paused: true}}
Redpanda:
  - healthy: {conditions: [Ready=True Ready, Healthy=True Healthy, "LicenseValid=False NotPresent: No cluster license is present", ResourcesSynced=True Synced, ConfigurationApplied=True Applied, Quiesced=True Quiesced, Stable=True Stable]}
    misjudged: degraded
  - progressing: {conditions: [Ready=True Ready, Healthy=True Healthy, "Quiesced=False StillReconciling: Cluster reconciliation still in progress", "Stable=False Unstable: Cluster Unstable"]}
  - degraded: {conditions: [Ready=True Ready, "Healthy=False NotHealthy: Cluster is not healthy", Quiesced=True Quiesced]}
  - progressing: {conditions: ["Ready=Unknown NotReconciled: Waiting for controller", Healthy=Unknown NotReconciled]}
Clusterpedia PediaCluster:
  - healthy: {conditions: [Validated=True Validated, SynchroRunning=True Running, ClusterHealthy=True Healthy, Ready=True Ready]}
  - degraded: {conditions: [Validated=False InvalidConfig, SynchroRunning=False InvalidConfig, ClusterHealthy=Unknown MonitorStop, Ready=False NotReady]}
MongoDB AtlasDeployment:
  - healthy: {stateName: IDLE, conditions: [Ready=True, ResourceVersionIsValid=True, ValidationSucceeded=True, DeploymentReady=True]}
  - progressing: {stateName: CREATING, conditions: [Ready=False, ValidationSucceeded=True, "DeploymentReady=False DeploymentCreating: deployment is provisioning"]}
  - degraded: {conditions: [Ready=False, "DeploymentReady=False DeploymentNotCreatedInAtlas: POST: 400 (request INVALID_ATTRIBUTE)"]}
OpenShift IngressController:
  - healthy: {availableReplicas: 2, conditions: [Admitted=True Valid, DeploymentAvailable=True DeploymentAvailable, DeploymentReplicasAllAvailable=True DeploymentReplicasAvailable, DeploymentRollingOut=False DeploymentNotRollingOut, LoadBalancerManaged=False EndpointPublishingStrategyExcludesManagedLoadBalancer, DNSManaged=False NoDNSZones, Available=True, Progressing=False, Degraded=False, Upgradeable=True Upgradeable, EvaluationConditionsDetected=False NoEvaluationCondition, CanaryChecksSucceeding=True CanaryChecksSucceeding]}
  - healthy: {conditions: [Available=True, Degraded=False, "DNSManaged=False UnsupportedEndpointPublishingStrategy: The endpoint publishing strategy doesn't support DNS management."]}
  - progressing: {conditions: [Available=True, DeploymentRollingOut=True DeploymentRollingOut, Progressing=True IngressControllerProgressing, Degraded=False]}
  - degraded: {conditions: [Available=True, CanaryChecksSucceeding=False CanaryChecksRepetitiveFailures, Degraded=True DegradedConditions]}
KubeVela Application:
  - healthy: {status: running, services: [{healthy: true}], workflow: {finished: true, status: succeeded, steps: [{phase: succeeded}]}, conditions: [Parsed=True Available, Revision=True Available, Policy=True Available, Render=True Available, Workflow=True Available, Ready=True ReconcileSuccess]}
  - progressing: {status: runningWorkflow, services: [{healthy: false, message: "Ready:0/1"}], workflow: {finished: false, steps: [{phase: running, message: wait healthy}]}, conditions: [Parsed=True Available, Render=True Available]}
    misjudged: degraded
  - degraded: {status: workflowTerminated, services: [{healthy: true}], conditions: [Parsed=True Available]}
  - suspended: {status: workflowSuspending, workflow: {suspend: true}, conditions: [Parsed=True Available]}
    misjudged: progressing
Kubeflow Notebook:
  - healthy: {readyReplicas: 1, containerState: {running: {startedAt: "2026-01-01T00:00:00Z"}}, conditions: [Initialized=True, Ready=True, ContainersReady=True, PodScheduled=True]}
  - degraded: {readyReplicas: 0, containerState: {waiting: {reason: ImagePullBackOff, message: Back-off pulling image}}, conditions: [Initialized=True, "Ready=False ContainersNotReady: containers with unready status: [a]", PodScheduled=True]}
  - progressing: {readyReplicas: 0, containerState: {waiting: {reason: PodInitializing}}, conditions: ["Initialized=False ContainersNotInitialized: containers with incomplete status", Ready=False ContainersNotReady]}
  - {suspended: {readyReplicas: 0, containerState: {}, conditions: []}, annotations: {kubeflow-resource-stopped: "2026-01-01T00:00:00Z"}, misjudged: progressing}
Agones GameServer:
  - progressing: {state: PortAllocation}
  - progressing: {state: RequestReady}
    misjudged: healthy
  - healthy: {state: Allocated}
  - degraded: {state: Unhealthy}
Redis RedisCluster:
  - healthy: {state: Ready, reason: RedisCluster is ready, readyLeaderReplicas: 3, readyFollowerReplicas: 3}
  - progressing: {state: Bootstrap, reason: RedisCluster is bootstrapping}
EMQX:
  - healthy: {coreNodesStatus: {replicas: 2, readyReplicas: 2}, conditions: [Ready=True@4 Ready, Available=True@4 Available, CoreNodesReady=True@3 CoreNodesReady, CoreNodesProgressing=True@2 CreateNewStatefulSet, Initialized=True@1]}
  - progressing: {coreNodesStatus: {replicas: 2}, conditions: [CoreNodesProgressing=True@2 CreateNewStatefulSet, Initialized=True@1]}
VictoriaMetrics VMCluster:
  - healthy: {updateStatus: operational}
  - progressing: {updateStatus: expanding}
  - degraded: {updateStatus: failed, reason: cannot wait for pods}
  - suspended: {updateStatus: paused}
Loki LokiStack:
  - healthy: {components: {ingester: {Ready: [a], Failed: [], Pending: []}}, conditions: ["Warning=True StorageNeedsSchemaUpdate: The schema configuration does not contain the most recent schema version", Pending=False PendingComponents, Ready=True ReadyComponents]}
  - progressing: {conditions: ["Pending=True PendingComponents: Some LokiStack components pending on dependencies", Ready=False ReadyComponents]}
  - degraded: {conditions: [Degraded=True MissingObjectStorageSecret]}
Actions Runner Controller EphemeralRunner:
  - healthy: {phase: Running, ready: true, runnerId: 7}
  - degraded: {phase: Failed, reason: TooManyPodFailures, message: Pod has failed to start more than 5 times, failures: {a: true}}
K8up Backup:
  - healthy: {finished: true, conditions: [Ready=True Ready, PreBackupPodReady=True NoPreBackupPodsFound, Progressing=False Finished, Completed=True Succeeded, Scrubbed=True Succeeded]}
  - degraded: {finished: true, conditions: [Ready=True Ready, Progressing=False Finished, Completed=True Failed]}
  - progressing: {started: true, conditions: [Ready=True Ready, Progressing=True Started]}
Kasten RunAction:
  - progressing: {state: Running, startTime: "2026-01-01T00:00:00Z", progress: 40}
  - healthy: {state: Complete, progress: 100}
  - degraded: {state: AttemptFailed}
Trident TridentBackendConfig:
  - healthy: {phase: Bound, lastOperationStatus: Success, message: Backend created}
  - degraded: {phase: Bound, lastOperationStatus: Failed, message: "Failed to apply the backend update: could not log in"}
  - degraded: {phase: "", lastOperationStatus: Failed, message: Failed to create backend}
  - degraded: {phase: Lost}
Portworx StorageCluster:
  - healthy: {phase: Running, conditions: [{source: Portworx, type: RuntimeState, status: Online}, {source: Portworx, type: Install, status: Completed}]}
  - progressing: {phase: Initializing, conditions: [{source: Portworx, type: Install, status: InProgress}]}
NVIDIA ClusterPolicy:
  - healthy: {state: ready, conditions: [Ready=True Reconciled, Error=False Ready]}
  - progressing: {state: notReady, conditions: [Ready=False Error, "Error=True OperandNotReady: ClusterPolicy is not ready, states not ready: [state-driver]"]}
    misjudged: degraded
Volcano Job:
  - progressing: {state: {phase: Pending}, minAvailable: 2, pending: 2, conditions: [{status: Pending}]}
  - healthy: {state: {phase: Completed}, minAvailable: 2, succeeded: 2, conditions: [{status: Pending}, {status: Running}, {status: Completed}]}
  - degraded: {state: {phase: Failed}, minAvailable: 2, failed: 1}
Volcano Queue:
  - healthy: {state: Open, running: 3}
  - suspended: {state: Closed}
    misjudged: unknown
Linkerd HTTPRoute:
  - healthy: {parents: [{conditions: [Accepted=True Accepted, ResolvedRefs=True ResolvedRefs]}]}
  - degraded: {parents: [{conditions: [Accepted=True Accepted, ResolvedRefs=False BackendNotFound]}]}
NGINX VirtualServer:
  - healthy: {state: Valid, reason: AddedOrUpdated, message: Configuration was added or updated}
  - degraded: {state: Warning, reason: AddedOrUpdatedWithWarning, message: "Configuration was added or updated with warning(s): TLS secret is invalid"}
  - degraded: {state: Invalid, reason: Rejected}
Submariner Gateway:
  - healthy: {haStatus: active, statusFailure: "", connections: [{status: connected}]}
  - degraded: {haStatus: active, statusFailure: "", connections: [{status: error, statusMessage: Failed to successfully ping the remote endpoint}]}
  - suspended: {haStatus: passive, statusFailure: "", connections: []}
Camel K Integration:
  - progressing: {phase: Building Kit, conditions: [IntegrationPlatformAvailable=True IntegrationPlatformAvailable, IntegrationKitAvailable=False IntegrationKitAvailable]}
  - healthy: {phase: Running, replicas: 1, conditions: [DeploymentAvailable=True DeploymentAvailable, "KnativeServiceAvailable=False KnativeServiceNotAvailable: different controller strategy used (deployment)", "ServiceAvailable=False ServiceNotAvailable: no http service required", Ready=True DeploymentReady]}
    misjudged: degraded
  - degraded: {phase: Error, conditions: ["Ready=False Error: back-off restarting failed container"]}
Tofu controller Terraform:
  - healthy: {conditions: ["Ready=True TerraformPlannedNoChanges: Plan no changes", "Plan=False TerraformPlannedNoChanges: Plan no changes", Apply=True TerraformAppliedSucceed]}
  - suspended: {plan: {pending: plan-main}, conditions: ['Ready=Unknown TerraformPlannedWithChanges: Plan generated: set approvePlan: "plan-main" to approve this plan.', Plan=True TerraformPlannedWithChanges]}
    misjudged: progressing
  - degraded: {conditions: ["Ready=False TFExecApplyFailed: error running Apply", Apply=False TerraformAppliedFail]}
KubeDB Postgres:
  - healthy: {phase: Ready, conditions: [ProvisioningStarted=True DatabaseProvisioningStartedSuccessfully, ReplicaReady=True AllReplicasReady, AcceptingConnection=True DatabaseAcceptingConnectionRequest, Ready=True ReadinessCheckSucceeded, Provisioned=True DatabaseSuccessfullyProvisioned]}
  - degraded: {phase: Critical, conditions: [ProvisioningStarted=True, ReplicaReady=False SomeReplicasNotReady, AcceptingConnection=True, Ready=True]}
  - progressing: {phase: Provisioning, conditions: [ProvisioningStarted=True, ReplicaReady=False SomeReplicasNotReady]}
  - suspended: {phase: Halted}
KubeBlocks Cluster:
  - healthy: {phase: Running, components: {mysql: {phase: Running}}, conditions: [ProvisioningStarted=True PreCheckSucceed, ApplyResources=True ApplyResourcesSucceed, ReplicasReady=True AllReplicasReady, Ready=True ClusterReady]}
  - degraded: {phase: Abnormal, components: {mysql: {phase: Failed}}}
  - progressing: {phase: Updating, conditions: ["ReplicasReady=False ReplicasNotReady: pods are not ready in Components: [mysql]", "Ready=False ComponentsNotReady: pods are unavailable"]}
Couchbase CouchbaseCluster:
  - healthy: {size: 3, members: {ready: [a, b, c]}, conditions: [Available=True Available, Balanced=True Balanced]}
  - degraded: {size: 3, members: {ready: [a, b], unready: [c]}, conditions: [Available=False PartiallyAvailable, Balanced=False Unbalanced]}
  - progressing: {conditions: [Available=True Available, "Balanced=False Unbalanced: The operator is attempting to rebalance the data", Scaling=True ScalingUp]}
CockroachDB CrdbCluster:
  - healthy: {clusterStatus: Finished, operatorActions: [{type: Initialize, status: Finished}], conditions: [Initialized=True, CrdbVersionChecked=True, CertificateGenerated=True]}
  - degraded: {clusterStatus: Failed, operatorActions: [{type: VersionCheckerAction, status: Failed, message: image is invalid}], conditions: [Initialized=False]}
  - progressing: {clusterStatus: Starting, conditions: [Initialized=False, CrdbVersionChecked=False]}
Oracle InnoDBCluster:
  - healthy: {cluster: {status: ONLINE, onlineInstances: 3}, kopf: {progress: {}}}
  - degraded: {cluster: {status: ONLINE_PARTIAL, onlineInstances: 2}}
  - degraded: {cluster: {status: NO_QUORUM, onlineInstances: 1}}
  - progressing: {cluster: {status: PENDING, onlineInstances: 0}}
FoundationDBCluster:
  - healthy: {configured: true, health: {available: true, healthy: true, fullReplication: true}, generations: {reconciled: 3}}
  - degraded: {configured: true, health: {available: true, healthy: false}, generations: {reconciled: 3}}
OpenSearchCluster:
  - healthy: {phase: RUNNING, health: green, initialized: true, availableNodes: 3, componentsStatus: [{component: Restarter, status: Finished}]}
  - progressing: {phase: RUNNING, health: green, componentsStatus: [{component: Upgrader, status: Upgrading}]}
    misjudged: healthy
  - degraded: {phase: RUNNING, health: red}
SolrCloud:
  - healthy: {replicas: 3, readyReplicas: 3, upToDateNodes: 3, backupRestoreReady: false, solrNodes: [{ready: true, specUpToDate: true}]}
  - progressing: {replicas: 3, readyReplicas: 2, backupRestoreReady: false, solrNodes: [{ready: false}]}
Infinispan:
  - healthy: {podStatus: {ready: [a, b]}, conditions: [PreliminaryChecksPassed=True, "WellFormed=True: View: a,b"]}
  - progressing: {podStatus: {starting: [a]}, conditions: [PreliminaryChecksPassed=True, "WellFormed=Unknown: Running 0 pods. Needed 1"]}
  - suspended: {conditions: [PreliminaryChecksPassed=True, GracefulShutdown=True, WellFormed=False, Stopping=False]}
    misjudged: healthy
NATS Stream:
  - healthy: {conditions: ["Ready=True Created: Stream successfully created"]}
  - healthy: {conditions: ["Ready=True Reconciling: Stream successfully created or updated."]}
  - degraded: {conditions: ["Ready=False Errored: insufficient resources"]}
Koperator KafkaCluster:
  - healthy: {state: ClusterRunning, alertCount: 0, cruiseControlTopicStatus: CruiseControlTopicReady, rollingUpgradeStatus: {errorCount: 0}, brokersState: {"0": {configurationState: ConfigInSync, rackAwarenessState: Configured, gracefulActionState: {cruiseControlState: GracefulUpscaleSucceeded}}}}
  - progressing: {state: ClusterRollingUpgrading, brokersState: {"0": {configurationState: ConfigOutOfSync}}}
Istio Sail operator:
  - healthy: {state: Healthy, revisions: {inUse: 1, ready: 1, total: 1}, conditions: [Reconciled=True, Ready=True, DependenciesHealthy=True]}
  - healthy: {state: Healthy, conditions: [Reconciled=True, Ready=True, "InUse=False NotReferencedByAnything: Not referenced by any pod or namespace"]}
  - progressing: {state: IstiodNotReady, conditions: [Reconciled=True, "Ready=False IstiodNotReady: not all istiod pods are ready"]}
  - degraded: {state: ReconcileError, conditions: [Reconciled=False ReconcileError, Ready=True]}
Consul ServiceDefaults:
  - healthy: {conditions: [Synced=True]}
  - degraded: {conditions: ["Synced=False ExternallyManagedConfigError: config entry managed in different datacenter"]}
Kong KongConsumer:
  - healthy: {conditions: [Programmed=True Programmed]}
  - progressing: {conditions: ["Programmed=Unknown Pending: Waiting for controller"]}
APISIX ApisixRoute:
  - healthy: {conditions: [ResourcesAvailable=True ResourcesSynced]}
  - degraded: {conditions: ["ResourcesAvailable=False ResourceSyncAborted: service not found"]}
Tailscale Connector:
  - healthy: {isExitNode: false, conditions: [ConnectorReady=True ConnectorCreated]}
  - degraded: {conditions: [ConnectorReady=False ConnectorCreationFailed]}
MetalLB BGPSessionState:
  - healthy: {bgpStatus: Established, bfdStatus: N/A}
  - degraded: {bgpStatus: Established, bfdStatus: Down}
SR-IOV SriovNetworkNodeState:
  - healthy: {syncStatus: Succeeded, interfaces: [{name: eth0, linkAdminState: up}, {name: eth1, linkAdminState: down}]}
    misjudged: degraded
  - progressing: {syncStatus: InProgress}
  - degraded: {syncStatus: Failed, lastSyncError: cannot allocate memory}
OpenKruise CloneSet:
  - healthy: {replicas: 5, readyReplicas: 5, availableReplicas: 5, updatedReplicas: 5, updatedReadyReplicas: 5, expectedUpdatedReplicas: 5}
  - progressing: {replicas: 5, readyReplicas: 5, updatedReplicas: 2, updatedReadyReplicas: 2, expectedUpdatedReplicas: 5}
  - degraded: {replicas: 3, readyReplicas: 3, conditions: ["FailedScale=True: exceeded quota"]}
  - {suspended: {replicas: 5, readyReplicas: 5, updatedReplicas: 2}, spec: {updateStrategy: {paused: true}}}
OpenKruise Rollout:
  - healthy: {phase: Healthy, canaryStatus: {currentStepState: Completed}, conditions: [Progressing=False Completed, Succeeded=True]}
  - suspended: {phase: Progressing, canaryStatus: {currentStepState: StepPaused}, conditions: ["Progressing=True InRolling: Rollout is in step(1/3), and you need manually confirm to enter the next step"]}
Seldon SeldonDeployment:
  - healthy: {state: Available, deploymentStatus: {a: {replicas: 1, availableReplicas: 1}}, conditions: [DeploymentsReady=True, "HpasReady=True: No HPAs defined", Ready=True]}
  - progressing: {state: Creating, conditions: ["DeploymentsReady=False MinimumReplicasUnavailable: Deployment does not have minimum availability.", Ready=False MinimumReplicasUnavailable]}
Katib Experiment:
  - healthy: {startTime: "2026-01-01T00:00:00Z", trials: 12, trialsFailed: 1, trialsSucceeded: 11, failedTrialList: [a], conditions: [Created=True ExperimentCreated, Running=False ExperimentRunning, Succeeded=True ExperimentMaxTrialsReached]}
  - degraded: {conditions: [Created=True, Running=False ExperimentRunning, Failed=True ExperimentFailed]}
JobSet:
  - progressing: {replicatedJobsStatus: [{name: a, active: 2, ready: 2, failed: 0, succeeded: 0, suspended: 0}], restarts: 0}
    misjudged: unknown
  - healthy: {terminalState: Completed, conditions: [Completed=True AllJobsCompleted]}
Shipwright Build:
  - healthy: {registered: "True", reason: Succeeded, message: all validations succeeded}
  - degraded: {registered: "False", reason: SpecOutputSecretRefNotFound, message: referenced secret not found}
kpack Image:
  - healthy: {latestBuildReason: COMMIT, conditions: [Ready=True UpToDate, BuilderReady=True BuilderReady]}
  - progressing: {conditions: ["Ready=Unknown BuildRunning: Build a is executing", BuilderReady=True]}
k6 TestRun:
  - progressing: {stage: started, conditions: [TestRunRunning=True TestRunRunningTrue, CloudTestRun=False CloudTestRunFalse, CloudTestRunAborted=False]}
  - healthy: {stage: finished, conditions: [TestRunRunning=False TestRunRunningFalse, TeardownExecuted=False TeardownExecutedFalse, CloudTestRun=False]}
Compliance operator ComplianceScan:
  - degraded: {phase: DONE, result: NON-COMPLIANT, conditions: [Processing=False NotRunning, Ready=True Done]}
  - healthy: {phase: DONE, result: COMPLIANT, conditions: [Processing=False NotRunning, Ready=True Done]}
  - progressing: {phase: RUNNING, result: NOT-AVAILABLE, conditions: [Processing=True Running, Ready=False Processing]}
Capsule Tenant:
  - healthy: {state: Active, size: 2}
  - suspended: {state: Cordoned, size: 2}
Kamaji TenantControlPlane:
  - healthy: {kubernetesResources: {version: {status: Ready}, deployment: {replicas: 2, readyReplicas: 2, conditions: [Available=True MinimumReplicasAvailable, Progressing=True NewReplicaSetAvailable]}}}
  - degraded: {kubernetesResources: {version: {status: NotReady}, deployment: {replicas: 2, unavailableReplicas: 2, conditions: [Available=False MinimumReplicasUnavailable, Progressing=True NewReplicaSetAvailable]}}}
Sveltos ClusterSummary:
  - healthy: {featureSummaries: [{featureID: Helm, status: Provisioned}], helmReleaseSummaries: [{status: Managing}]}
  - degraded: {featureSummaries: [{status: Provisioned}, {status: FailedNonRetriable, failureMessage: conflict}]}
Dynatrace DynaKube:
  - healthy: {phase: Running, conditions: [Tokens=True TokenReady, ActiveGateStatefulSet=True StatefulSetCreated, OneAgentConnectionInfo=True SecretCreated]}
  - degraded: {phase: Error, conditions: [Tokens=False TokenError]}
Logging operator Flow:
  - healthy: {active: true}
  - degraded: {active: false, problems: ["dangling output reference: a"], problemsCount: 1}
Secrets Store SecretProviderClassPodStatus:
  - healthy: {mounted: true, podName: a}
Stash BackupConfiguration:
  - healthy: {phase: Ready, conditions: [RepositoryFound=True RepositoryAvailable, BackendSecretFound=True BackendSecretAvailable, CronJobCreated=True CronJobCreationSucceeded]}
  - degraded: {phase: NotReady, conditions: ["RepositoryFound=False RepositoryNotAvailable: Repository does not exist."]}
Cluster API Machine:
  - progressing: {phase: Provisioning, bootstrapReady: true, conditions: [{type: Ready, status: "False", severity: Info, reason: WaitingForInfrastructure}]}
  - progressing: {phase: Provisioned, bootstrapReady: true, infrastructureReady: true, conditions: [Ready=True, {type: NodeHealthy, status: "False", severity: Warning, reason: NodeProvisioning}]}
  - degraded: {phase: Running, conditions: [Ready=True, {type: HealthCheckSucceeded, status: "False", severity: Warning, reason: UnhealthyNode}]}
  - degraded: {phase: Running, conditions: [Ready=True, "NodeHealthy=Unknown NodeConditionsFailed: Node condition Ready is Unknown"]}
Cluster API MachineHealthCheck:
  - healthy: {expectedMachines: 3, currentHealthy: 3, remediationsAllowed: 3, conditions: [RemediationAllowed=True]}
  - degraded: {expectedMachines: 3, currentHealthy: 1, conditions: [RemediationAllowed=False TooManyUnhealthy]}
  - progressing: {expectedMachines: 3, currentHealthy: 2, conditions: [RemediationAllowed=True]}
    misjudged: healthy
Rancher Cluster:
  - healthy: {ready: true, conditions: [Created=True, Provisioned=True, Updated=True, Connected=True, Pending=True, Waiting=True, NoDiskPressure=True, NoMemoryPressure=True, Stalled=False, Ready=True]}
  - degraded: {ready: true, conditions: [Provisioned=True, Connected=False, "Ready=False Disconnected: Cluster agent is not connected"]}
System upgrade Plan:
  - healthy: {latestVersion: v1, conditions: [LatestResolved=True Version, Validated=True PlanIsValid, Complete=True Complete]}
  - progressing: {applying: [node-a], conditions: [LatestResolved=True Version, "Complete=False SyncJob: Plan has nodes in progress"]}
TemporalCluster:
  - healthy: {services: [{name: frontend, ready: true}], conditions: [ReconcileSuccess=True LastReconcileCycleSucceded, Ready=True ServicesReady]}
  - progressing: {services: [{name: frontend, ready: false}], conditions: [ReconcileSuccess=True LastReconcileCycleSucceded, Ready=False ServicesNotReady]}
  - degraded: {conditions: [Ready=True ServicesReady, "ReconcileError=True PersistenceReconciliationFailed: cannot connect"]}
Hazelcast:
  - healthy: {phase: Running, hazelcastClusterStatus: {readyMembers: 3/3}, members: [{connected: true, state: ACTIVE}]}
  - progressing: {phase: Pending, hazelcastClusterStatus: {readyMembers: 1/3}}
Aerospike cluster:
  - healthy: {phase: Completed, size: 3}
  - degraded: {phase: Error}
ArangoDeployment:
  - healthy: {phase: Running, conditions: [SpecAccepted=True, UpToDate=True, Ready=True, BootstrapCompleted=True, BootstrapSucceded=True]}
  - progressing: {phase: Running, conditions: [SpecAccepted=True, "UpToDate=False: Spec Changed", Ready=True]}
Vitess VitessCluster:
  - healthy: {cells: {a: {gatewayAvailable: "True"}}, globalLockserver: {etcd: {available: "True"}}, keyspaces: {a: {desiredShards: 2, readyShards: 2, desiredTablets: 4, readyTablets: 4}}}
  - progressing: {cells: {a: {gatewayAvailable: "True"}}, keyspaces: {a: {desiredTablets: 4, readyTablets: 2}}}
Dragonfly:
  - healthy: {phase: ready}
  - progressing: {phase: resources-created}
    misjudged: healthy
  - progressing: {phase: ready, isRollingUpdate: true}
    misjudged: healthy
Etcd druid:
  - healthy: {ready: true, conditions: [Ready=True Quorate, AllMembersReady=True AllMembersReady, BackupReady=True BackupSucceeded]}
  - degraded: {ready: true, conditions: [Ready=True Quorate, AllMembersReady=True, "BackupReady=False BackupFailed: Stale snapshot leases"]}
  - degraded: {ready: false, conditions: [Ready=False QuorumLost]}
Pulsar topic:
  - healthy: {conditions: [Ready=True Reconciled, PolicyReady=True Reconciled]}
  - degraded: {conditions: ["Ready=False ReconcileError: 401 Unauthorized"]}
Artemis broker:
  - healthy: {podStatus: {ready: [a]}, conditions: [Valid=True ValidationSucceded, Deployed=True AllPodsReady, BrokerPropertiesApplied=True Applied, Ready=True ResourceReady]}
  - progressing: {podStatus: {starting: [a]}, conditions: [Valid=True, "Deployed=False PodsNotReady: 0/1 pods ready", Ready=False WaitingForAllConditions]}
Jaeger:
  - healthy: {phase: Running, version: "1.57"}
  - degraded: {phase: Failed}
Sloth PrometheusServiceLevel:
  - healthy: {promOpRulesGenerated: true, processedSLOs: 1, promOpRulesGeneratedSLOs: 1}
    misjudged: unknown
  - degraded: {promOpRulesGenerated: false, processedSLOs: 1, promOpRulesGeneratedSLOs: 0}
    misjudged: unknown
Humio cluster:
  - healthy: {state: Running, licenseStatus: {type: onprem}}
  - degraded: {state: ConfigError}
  - degraded: {state: NotFound}
  - progressing: {state: Restarting}
Splunk Standalone:
  - healthy: {phase: Ready, replicas: 1, readyReplicas: 1}
  - progressing: {phase: ScalingUp, replicas: 2, readyReplicas: 1}
AWS load balancer TargetGroupBinding:
  - unknown: {observedGeneration: 1}
AWS Gateway policy:
  - degraded: {conditions: ["Accepted=False TargetNotFound: no such service"]}
Oracle Cloud service:
  - healthy: {status: {ocid: a, conditions: [Provisioning=True@1, Active=True@2]}}
    misjudged: progressing
  - degraded: {status: {conditions: [Provisioning=True@1, "Failed=False@2: NotAuthorizedOrNotFound"]}}
    misjudged: progressing
Aiven PostgreSQL:
  - healthy: {state: RUNNING, conditions: [Initialized=True Created, Running=True CheckRunning]}
  - progressing: {state: REBUILDING, conditions: [Initialized=True Created, Running=Unknown Created]}
  - suspended: {state: POWEROFF, conditions: [Initialized=True, Running=False CheckRunning]}
HCP Terraform Workspace:
  - healthy: {workspaceID: a, runStatus: {status: applied}}
  - degraded: {workspaceID: a, runStatus: {status: errored}}
  - progressing: {workspaceID: a, runStatus: {status: plan_queued}}
  - healthy: {workspaceID: a, runStatus: {status: planned_and_finished}}
kro ResourceGraphDefinition:
  - healthy: {state: Active, conditions: [ResourceGraphAccepted=True Valid, KindReady=True Ready, ControllerReady=True Running, Ready=True]}
  - degraded: {state: Inactive, conditions: ["ResourceGraphAccepted=False InvalidResourceGraph: failed to build resource", Ready=False InvalidResourceGraph]}
Keptn KeptnAppVersion:
  - healthy: {status: Succeeded, currentPhase: Completed, preDeploymentStatus: Succeeded, promotionStatus: Pending}
  - degraded: {status: Failed, currentPhase: AppPreDeployEvaluations, postDeploymentStatus: Deprecated}
  - progressing: {status: Progressing, currentPhase: AppDeploy}
Config Sync RootSync:
  - healthy: {sync: {errorSummary: {}}, conditions: [Reconciling=False, Stalled=False, "Syncing=False Sync: Sync Completed"]}
    misjudged: progressing
  - degraded: {sync: {errors: [{code: "2009", errorMessage: failed to apply}], errorSummary: {totalCount: 1}}, conditions: [Reconciling=False, "Syncing=False Sync: Sync Completed"]}
  - degraded: {conditions: ["Stalled=True Validation: must specify spec.git"]}
Litmus ChaosResult:
  - healthy: {experimentStatus: {phase: Completed, verdict: Pass}, history: {failedRuns: 1, passedRuns: 3}}
  - degraded: {experimentStatus: {phase: Completed, verdict: Fail}}
  - progressing: {experimentStatus: {phase: Running, verdict: Awaited}}
    misjudged: healthy
OpenEBS DiskPool:
  - healthy: {cr_state: Created, pool_status: Online}
  - degraded: {cr_state: Created, pool_status: Faulted}
  - unknown: {cr_state: Created, pool_status: Unknown}
LINSTOR cluster:
  - healthy: {conditions: [Applied=True AsExpected, Available=True AsExpected, Configured=True AsExpected]}
  - degraded: {conditions: [Applied=True AsExpected, "Available=False Error: connection refused", Configured=Unknown NotObserved]}
Fluid Dataset:
  - healthy: {phase: Bound, conditions: [Ready=True DatasetReady]}
  - progressing: {phase: NotBound, conditions: []}
    misjudged: degraded
Kuma MeshGatewayInstance:
  - healthy: {conditions: [Ready=True Ready]}
  - progressing: {conditions: [Ready=False LoadBalancerAddressNotReady]}
Emissary Host:
  - healthy: {state: Ready, tlsCertificateSource: ACME}
  - degraded: {state: Error, errorReason: obtaining certificate failed, phaseCompleted: ACMEUserRegistered}
Antrea ClusterNetworkPolicy:
  - healthy: {phase: Realized, currentNodesRealized: 3, desiredNodesRealized: 3}
  - progressing: {phase: Realizing, currentNodesRealized: 1, desiredNodesRealized: 3}
Kubewarden ClusterAdmissionPolicy:
  - healthy: {policyStatus: active, mode: protect, conditions: [PolicyActive=True PolicyActive, PolicyUniquelyReachable=True PolicyUniquelyReachable]}
  - progressing: {policyStatus: pending, conditions: ["PolicyActive=False PolicyActive: The policy webhook has not been created"]}
  - degraded: {policyStatus: unscheduled}
SopsSecret:
  - healthy: {message: Healthy}
  - degraded: {message: Decryption error}
OpenShift Build:
  - degraded: {phase: Cancelled, cancelled: true}
  - healthy: {phase: Complete, conditions: [New=False@1, Pending=False@2, Running=False@3, Complete=True@4]}
