# Model-labelled objects; test_operators.py describes the format.
degraded:
  a catalog out of reach: {is: operators.coreos.com CatalogSource, status: {connectionState: {lastObservedState: TRANSIENT_FAILURE}}}
progressing:
  a first install that needs approval: {is: operators.coreos.com Subscription, status: {conditions: [InstallPlanPending=True RequiresApproval]}}
healthy:
  a subscription whose old plan is gone: {is: operators.coreos.com Subscription, status: {state: AtLatestKnown, conditions: [CatalogSourcesUnhealthy=False, InstallPlanMissing=True ReferencedInstallPlanNotFound]}}
