# Model-labelled statuses; test_survey.py describes the format.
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
    misjudged: degraded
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
    misjudged: progressing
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
