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
