# Model-labelled objects; test_operators.py describes the format.
degraded:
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
progressing:
  a kustomization that waits for another: {is: kustomize.toolkit.fluxcd.io Kustomization, status: {conditions: [Ready=False DependencyNotReady]}}
  a release being installed: {is: helm.toolkit.fluxcd.io HelmRelease, status: {conditions: [Reconciling=True Progressing, Ready=Unknown Progressing]}}
suspended:
  a suspended kustomization: {is: kustomize.toolkit.fluxcd.io Kustomization, spec: {suspend: true}, status: {conditions: [Ready=True]}}
healthy:
  a release after an old failure: {is: helm.toolkit.fluxcd.io HelmRelease, status: {conditions: [Ready=True UpgradeSucceeded, Released=True UpgradeSucceeded], history: [{status: deployed}, {status: failed}]}}
none:
  an OCI repository: {is: source.toolkit.fluxcd.io HelmRepository, spec: {type: oci}}
  an alert: {is: notification.toolkit.fluxcd.io Alert}
