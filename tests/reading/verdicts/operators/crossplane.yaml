# Model-labelled objects; test_operators.py describes the format.
degraded:
  a ready bucket that is not synced:
    is: s3.aws.upbound.io Bucket
    says: AccessDenied
    spec: {forProvider: {region: eu-west-1}}
    status: {conditions: [Ready=True Available, "Synced=False ReconcileError: AccessDenied"]}
  a failed asynchronous creation: {is: rds.aws.upbound.io Instance, status: {conditions: [Ready=False Creating, Synced=True ReconcileSuccess, LastAsyncOperation=False AsyncCreateFailure]}}
  an unhealthy provider: {is: pkg.crossplane.io Provider, status: {conditions: [Installed=True ActivePackageRevision, Healthy=False UnhealthyPackageRevision]}}
progressing:
  a bucket that is only synced: {is: s3.aws.upbound.io Bucket, spec: {forProvider: {region: eu-west-1}}, status: {conditions: [Synced=True ReconcileSuccess]}}
suspended:
  a paused bucket: {is: s3.aws.upbound.io Bucket, status: {conditions: [Ready=True Available, Synced=False ReconcilePaused]}}
  an old package revision: {is: pkg.crossplane.io ProviderRevision, spec: {desiredState: Inactive}, status: {conditions: [Healthy=True]}}
healthy:
  a bucket: {is: s3.aws.upbound.io Bucket, spec: {forProvider: {region: eu-west-1}}, status: {atProvider: {replication: {status: FAILED}}, conditions: [Ready=True Available, Synced=True ReconcileSuccess]}}
  a provider: {is: pkg.crossplane.io Provider, status: {conditions: [Installed=True ActivePackageRevision, Healthy=True HealthyPackageRevision]}}
  a composite definition: {is: apiextensions.crossplane.io CompositeResourceDefinition, status: {conditions: [Established=True WatchingCompositeResource, Offered=True WatchingCompositeResourceClaim]}}
none:
  a composition: {is: apiextensions.crossplane.io Composition}
  a provider's configuration: {is: aws.upbound.io ProviderConfig, status: {users: 4}}
