# Objects in the manner of the operators that have a profile, with their verdicts (model-labelled).
# `is` gives the API group and kind; `says` is part of the expected message.
degraded:
  an application with a failing resource:
    is: argoproj.io Application
    says: exceeded its progress deadline
    status:
      health: {status: Degraded}
      sync: {status: Synced}
      resources:
        - {kind: ConfigMap, status: Synced}
        - {kind: Deployment, health: {status: Degraded, message: web exceeded its progress deadline}}
  a healthy application whose source cannot be read:
    is: argoproj.io Application
    says: repository not found
    status: {health: {status: Healthy}, sync: {status: Unknown}, conditions: [{type: ComparisonError, message: repository not found}]}
  an application whose sync failed:
    is: argoproj.io Application
    says: failed to apply
    status: {health: {status: Healthy}, sync: {status: OutOfSync}, operationState: {phase: Failed, message: one or more objects failed to apply}}
  an application with missing resources: {is: argoproj.io Application, status: {health: {status: Missing}, sync: {status: OutOfSync}}}
  an application set that cannot generate: {is: argoproj.io ApplicationSet, status: {conditions: [ErrorOccurred=True ApplicationGenerationFromParamsError]}}
  an aborted rollout:
    is: argoproj.io Rollout
    says: error-rate
    status: {phase: Degraded, abort: true, message: "RolloutAborted: metric error-rate failed", conditions: [Available=True]}
  a failed analysis: {is: argoproj.io AnalysisRun, status: {phase: Failed}}
  a kustomization that retries a failed build:
    is: kustomize.toolkit.fluxcd.io Kustomization
    says: no such file
    metadata: {generation: 3}
    status:
      observedGeneration: 2
      conditions:
        - {type: Reconciling, status: "True", reason: ProgressingWithRetry, observedGeneration: 3}
        - {type: Ready, status: "False", reason: BuildFailed, message: no such file, observedGeneration: 3}
  a release that was rolled back:
    is: helm.toolkit.fluxcd.io HelmRelease
    status: {conditions: [Stalled=True RetriesExceeded, Ready=False RollbackSucceeded, Released=False UpgradeFailed, Remediated=True RollbackSucceeded]}
  a repository that cannot be fetched: {is: source.toolkit.fluxcd.io GitRepository, status: {conditions: [Ready=False GitOperationFailed, ArtifactInStorage=True Succeeded]}}
  an expired certificate under renewal: {is: cert-manager.io Certificate, status: {conditions: [Ready=False Expired, Issuing=True Expired]}}
  a valid certificate whose renewal failed:
    is: cert-manager.io Certificate
    says: rate limited
    status: {lastFailureTime: "2026-01-01T00:00:00Z", conditions: [Ready=True Ready, "Issuing=False Failed: rate limited"]}
  a certificate on its second attempt: {is: cert-manager.io Certificate, status: {failedIssuanceAttempts: 1, conditions: [Ready=False DoesNotExist, Issuing=True DoesNotExist]}}
  a denied request: {is: cert-manager.io CertificateRequest, status: {conditions: [Denied=True policy, Ready=False Denied]}}
  an issuer that cannot register: {is: cert-manager.io ClusterIssuer, status: {conditions: [Ready=False ErrRegisterACMEAccount]}}
  an invalid order: {is: acme.cert-manager.io Order, status: {state: invalid}}
  a ready bucket that is not synced:
    is: s3.aws.upbound.io Bucket
    says: AccessDenied
    spec: {forProvider: {region: eu-west-1}}
    status: {conditions: [Ready=True Available, "Synced=False ReconcileError: AccessDenied"]}
  a failed asynchronous creation: {is: rds.aws.upbound.io Instance, status: {conditions: [Ready=False Creating, Synced=True ReconcileSuccess, LastAsyncOperation=False AsyncCreateFailure]}}
  an unhealthy provider: {is: pkg.crossplane.io Provider, status: {conditions: [Installed=True ActivePackageRevision, Healthy=False UnhealthyPackageRevision]}}
  a contested record: {is: kuadrant.io DNSRecord, says: keeps changing, status: {writeCounter: 12, conditions: [Ready=False AwaitingValidation]}}
  a record with a failing primary:
    is: kuadrant.io DNSRecord
    says: quota
    status: {conditions: [Ready=True], remoteRecordStatuses: {a: {conditions: [Ready=True]}, b: {conditions: ["Ready=False ProviderError: quota"]}}}
  a failing probe: {is: kuadrant.io DNSHealthCheckProbe, says: timeout, status: {healthy: false, reason: i/o timeout}}
  a closed connection: {is: compute.cnrm.cloud.google.com ComputeForwardingRule, status: {pscConnectionStatus: CLOSED, conditions: [Ready=True UpToDate]}}
  a binding without services: {is: operators.coreos.com ServiceBinding, status: {conditions: [CollectionReady=False EmptyServiceSelectors]}}
  a rejected upstream: {is: gloo.solo.io Upstream, status: {state: 2}}
  a catalog out of reach: {is: operators.coreos.com CatalogSource, status: {connectionState: {lastObservedState: TRANSIENT_FAILURE}}}
  a route to nowhere: {is: networking.istio.io VirtualService, says: ReferencedResourceNotFound, status: {validationMessages: [{level: ERROR, type: {name: ReferencedResourceNotFound}}]}}
  a database that cannot archive: {is: postgresql.cnpg.io Cluster, status: {conditions: [Ready=True, ContinuousArchiving=False]}}
  a tenant that has lost drives: {is: minio.min.io Tenant, status: {currentState: Initialized, healthStatus: yellow}}
  a volume short of replicas: {is: longhorn.io Volume, status: {state: attached, robustness: degraded}}
progressing:
  a syncing application: {is: argoproj.io Application, status: {health: {status: Missing}, sync: {status: OutOfSync}, operationState: {phase: Running}}}
  an application that differs from its source: {is: argoproj.io Application, status: {health: {status: Healthy}, sync: {status: OutOfSync}}}
  an application rolling out: {is: argoproj.io Application, status: {health: {status: Progressing}, sync: {status: Synced}}}
  a rollout under way: {is: argoproj.io Rollout, status: {phase: Progressing, conditions: [Healthy=False RolloutHealthy, Completed=False RolloutCompleted]}}
  a rollout that was just edited: {is: argoproj.io Rollout, metadata: {generation: 5}, status: {phase: Healthy, observedGeneration: "4"}}
  an analysis with one failed measurement: {is: argoproj.io AnalysisRun, status: {phase: Running, metricResults: [{measurements: [{phase: Failed}]}]}}
  a workflow that retries a step: {is: argoproj.io Workflow, status: {phase: Running, nodes: {a: {phase: Failed}}}}
  a kustomization that waits for another: {is: kustomize.toolkit.fluxcd.io Kustomization, status: {conditions: [Ready=False DependencyNotReady]}}
  a release being installed: {is: helm.toolkit.fluxcd.io HelmRelease, status: {conditions: [Reconciling=True Progressing, Ready=Unknown Progressing]}}
  a certificate moving to another issuer: {is: cert-manager.io Certificate, status: {conditions: [Ready=False IncorrectIssuer, Issuing=True IncorrectIssuer]}}
  a pending request: {is: cert-manager.io CertificateRequest, status: {conditions: [Approved=True, Ready=False Pending]}}
  an order that can be finalized: {is: acme.cert-manager.io Order, status: {state: ready}}
  a bucket that is only synced: {is: s3.aws.upbound.io Bucket, spec: {forProvider: {region: eu-west-1}}, status: {conditions: [Synced=True ReconcileSuccess]}}
  a record written a moment ago: {is: kuadrant.io DNSRecord, status: {conditions: ["Healthy=False HealthChecksFailed: Probes are creating", Ready=False AwaitingValidation]}}
  a record with a lagging primary:
    is: kuadrant.io DNSRecord
    metadata: {generation: 2}
    status:
      conditions: [{type: Ready, status: "True", observedGeneration: 2}]
      remoteRecordStatuses: {a: {conditions: [{type: Ready, status: "True", observedGeneration: 1}]}}
  a connection not yet accepted: {is: compute.cnrm.cloud.google.com ComputeForwardingRule, status: {pscConnectionStatus: PENDING, conditions: [Ready=True UpToDate]}}
  a pending upstream: {is: gloo.solo.io Upstream, status: {statuses: {gloo-system: {state: 0}}}}
  a first install that needs approval: {is: operators.coreos.com Subscription, status: {conditions: [InstallPlanPending=True RequiresApproval]}}
  a shoot being reconciled: {is: core.gardener.cloud Shoot, metadata: {labels: {shoot.gardener.cloud/status: progressing}}, status: {conditions: [EveryNodeReady=False]}}
suspended:
  a suspended application: {is: argoproj.io Application, status: {health: {status: Suspended}, sync: {status: Synced}}}
  a rollout at a pause step: {is: argoproj.io Rollout, says: CanaryPauseStep, status: {phase: Paused, message: CanaryPauseStep}}
  a suspended kustomization: {is: kustomize.toolkit.fluxcd.io Kustomization, spec: {suspend: true}, status: {conditions: [Ready=True]}}
  a paused bucket: {is: s3.aws.upbound.io Bucket, status: {conditions: [Ready=True Available, Synced=False ReconcilePaused]}}
  an old package revision: {is: pkg.crossplane.io ProviderRevision, spec: {desiredState: Inactive}, status: {conditions: [Healthy=True]}}
  a record on standby: {is: kuadrant.io DNSRecord, status: {conditions: [Active=False NotMemberOfActiveGroup, Ready=False MemberOfInactiveGroup, "Healthy=False HealthChecksFailed: Probes are creating"]}}
  a database left alone: {is: postgresql.cnpg.io Cluster, metadata: {annotations: {cnpg.io/reconciliationLoop: disabled}}, status: {conditions: [Ready=True]}}
  a detached volume: {is: longhorn.io Volume, status: {state: detached, robustness: unknown, conditions: [Scheduled=True]}}
unknown:
  an application that cannot be compared: {is: argoproj.io Application, status: {health: {status: Healthy}, sync: {status: Unknown}}}
  an inconclusive analysis: {is: argoproj.io AnalysisRun, status: {phase: Inconclusive}}
  a record that no operator has seen: {is: kuadrant.io DNSRecord}
  a probe that has never passed: {is: kuadrant.io DNSHealthCheckProbe, status: {status: 404, reason: "Status code: 404", consecutiveFailures: 1}}
  an unmanaged rule: {is: compute.cnrm.cloud.google.com ComputeForwardingRule, status: {conditions: [Ready=False Unmanaged]}}
healthy:
  an application in sync:
    is: argoproj.io Application
    status:
      health: {status: Healthy}
      sync: {status: Synced}
      conditions: [{type: OrphanedResourceWarning, message: 2 orphaned resources}]
      operationState: {phase: Failed}
  an application set: {is: argoproj.io ApplicationSet, status: {conditions: [ErrorOccurred=False ApplicationSetUpToDate, ResourcesUpToDate=True ApplicationSetUpToDate], resources: [{health: {status: Degraded}}]}}
  a finished rollout:
    is: argoproj.io Rollout
    metadata: {generation: 4}
    status: {phase: Healthy, observedGeneration: "4", conditions: [Paused=False RolloutPaused, Healthy=True RolloutHealthy, Progressing=True NewReplicaSetAvailable]}
  a release after an old failure: {is: helm.toolkit.fluxcd.io HelmRelease, status: {conditions: [Ready=True UpgradeSucceeded, Released=True UpgradeSucceeded], history: [{status: deployed}, {status: failed}]}}
  a certificate: {is: cert-manager.io Certificate, status: {conditions: [Ready=True Ready]}}
  a valid order: {is: acme.cert-manager.io Order, status: {state: valid}}
  a bucket: {is: s3.aws.upbound.io Bucket, spec: {forProvider: {region: eu-west-1}}, status: {atProvider: {replication: {status: FAILED}}, conditions: [Ready=True Available, Synced=True ReconcileSuccess]}}
  a provider: {is: pkg.crossplane.io Provider, status: {conditions: [Installed=True ActivePackageRevision, Healthy=True HealthyPackageRevision]}}
  a composite definition: {is: apiextensions.crossplane.io CompositeResourceDefinition, status: {conditions: [Established=True WatchingCompositeResource, Offered=True WatchingCompositeResourceClaim]}}
  a probe under its threshold: {is: kuadrant.io DNSHealthCheckProbe, says: "502", status: {healthy: true, consecutiveFailures: 1, reason: "Status code: 502"}}
  a binding with no application: {is: operators.coreos.com ServiceBinding, status: {conditions: [CollectionReady=True, InjectionReady=False EmptyApplication]}}
  an accepted upstream: {is: gloo.solo.io Upstream, status: {state: 1}}
  a subscription whose old plan is gone: {is: operators.coreos.com Subscription, status: {state: AtLatestKnown, conditions: [CatalogSourcesUnhealthy=False, InstallPlanMissing=True ReferencedInstallPlanNotFound]}}
  a search cluster with a stalled old operation: {is: elasticsearch.k8s.elastic.co Elasticsearch, status: {health: green, phase: Ready, inProgressOperations: {downscale: {nodes: [{shutdownStatus: STALLED}]}}}}
none:
  a project: {is: argoproj.io AppProject, status: {}}
  an OCI repository: {is: source.toolkit.fluxcd.io HelmRepository, spec: {type: oci}}
  an alert: {is: notification.toolkit.fluxcd.io Alert}
  a composition: {is: apiextensions.crossplane.io Composition}
  a provider's configuration: {is: aws.upbound.io ProviderConfig, status: {users: 4}}
  a virtual service: {is: networking.istio.io VirtualService}
  a service monitor: {is: monitoring.coreos.com ServiceMonitor}
  an allocation: {is: kubermatic.k8c.io IPAMAllocation}
  host aliases: {is: zelda.io ZCustomHost}
