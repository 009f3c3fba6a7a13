# Model-labelled statuses; test_survey.py describes the format.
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
