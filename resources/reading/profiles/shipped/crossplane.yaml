# Crossplane and its providers. Composites and claims have groups of their own, and need no profile.
- group: ["*.crossplane.io", "*.upbound.io"]
  rules:
    # Synced says that the cloud was reached, not that the resource works.
    - when:
        status.conditions[?(@.type=="Synced")].status: true
        status.conditions[?(@.type=="Ready")]: {present: false}
        spec.forProvider: {present: true}
        status.conditions[?(@.status=="False")]: {present: false}
      verdict: progressing
      reason: NotObservedYet
      message: It is synced, but the provider has not yet said whether it is ready.
  # The provider has already turned the cloud's own words into Ready.
  ignore: [status.atProvider]

- group: ["*.crossplane.io", "*.upbound.io"]
  kind:
    - ClusterProviderConfig
    - Composition
    - CompositionRevision
    - ControllerConfig
    - DeploymentRuntimeConfig
    - EnvironmentConfig
    - ImageConfig
    - Lock
    - ProviderConfig
    - ProviderConfigUsage
    - StoreConfig
  rules:
    - when:
        status.conditions: {present: false}
      verdict: none

- group: pkg.crossplane.io
  kind: [ProviderRevision, ConfigurationRevision, FunctionRevision]
  rules:
    - when: {spec.desiredState: Inactive}
      verdict: suspended
      message: Another revision of the package is the active one.
