# Flux
- group: "*.toolkit.fluxcd.io"
  conditions:
    # That a failed release was rolled back does not make it ready.
    Remediated: ignored
  ignore: [status.inventory]
  references:
    - {path: spec.secretRef, group: "", kind: Secret}

- group: source.toolkit.fluxcd.io
  facts:
    URL: spec.url
    Ref: spec.ref
    Revision: status.artifact.revision
    Fetched: status.artifact.lastUpdateTime
    Interval: spec.interval

- group: source.toolkit.fluxcd.io
  kind: HelmRepository
  rules:
    - when:
        spec.type: oci
        status.conditions: {present: false}
      verdict: none
      reason: NoStatus
      message: An OCI repository is only an address, which Flux does not reconcile.

- group: notification.toolkit.fluxcd.io
  kind: [Alert, Provider]
  rules:
    # From v1beta3 on, nothing reconciles these.
    - when:
        apiVersion:
          noneOf: [notification.toolkit.fluxcd.io/v1beta1, notification.toolkit.fluxcd.io/v1beta2]
        status.conditions: {present: false}
      verdict: none

- group: kustomize.toolkit.fluxcd.io
  kind: Kustomization
  facts:
    Source: spec.sourceRef.name
    Path: spec.path
    Applied: status.lastAppliedRevision
    Attempted: status.lastAttemptedRevision
    Depends on: spec.dependsOn.name
    Interval: spec.interval
  references:
    - {path: spec.dependsOn, group: kustomize.toolkit.fluxcd.io, kind: Kustomization}

- group: helm.toolkit.fluxcd.io
  kind: HelmRelease
  counters: [status.failures]
  facts:
    Chart: spec.chart.spec.chart
    Wanted version: spec.chart.spec.version
    Attempted: status.lastAttemptedRevision
    Last action: status.lastAttemptedReleaseAction
    Failures: status.failures
    Depends on: spec.dependsOn.name
  references:
    - {path: spec.dependsOn, group: helm.toolkit.fluxcd.io, kind: HelmRelease}
