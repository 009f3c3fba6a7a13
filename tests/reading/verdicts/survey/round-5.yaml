# Model-labelled statuses; test_survey.py describes the format.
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
    misjudged: progressing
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
