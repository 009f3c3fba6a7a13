# Operator Lifecycle Manager
- group: operators.coreos.com
  kind: Subscription
  rules:
    # Old install plans are cleaned up, which harms no operator that is up to date.
    - when:
        status.state: AtLatestKnown
        status.conditions[?(@.status=="True")].type: InstallPlanMissing
        status.conditions[?(@.type=="InstallPlanFailed")]: {present: false}
        status.conditions[?(@.type=="ResolutionFailed")].message: {present: false}
        status.conditions[?(@.type=="CatalogSourcesUnhealthy")].status: false
      verdict: healthy
    # Until the first plan is approved there is no operator, so this is no mere pause.
    - when:
        status.conditions.reason: RequiresApproval
        status.installedCSV: {present: false}
      verdict: progressing
      condition: InstallPlanPending
      message: The first install plan waits for approval.
  phases:
    UpgradeAvailable: progressing
  ignore: [status.catalogHealth]
  references:
    - {path: status.installedCSV, group: operators.coreos.com, kind: ClusterServiceVersion}
  facts:
    State: status.state
    Installed: status.installedCSV
    Latest: status.currentCSV
    Channel: spec.channel
    Approval: spec.installPlanApproval

- group: operators.coreos.com
  kind: ClusterServiceVersion
  phases:
    InstallReady: progressing
  ignore: [status.requirementStatus]

- group: operators.coreos.com
  kind: CatalogSource
  rules:
    - {when: {status.connectionState.lastObservedState: TRANSIENT_FAILURE}, verdict: degraded, reason: TransientFailure}

- group: operators.coreos.com
  kind: OperatorGroup
  rules:
    - when:
        status.conditions: {present: false}
      verdict: none
