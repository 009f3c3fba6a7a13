# Model-labelled objects; test_operators.py describes the format.
degraded:
  a closed connection: {is: compute.cnrm.cloud.google.com ComputeForwardingRule, status: {pscConnectionStatus: CLOSED, conditions: [Ready=True UpToDate]}}
  a bucket that was refused: {is: storage.cnrm.cloud.google.com StorageBucket, says: "403", status: {conditions: ["Ready=False UpdateFailed: Update call failed: googleapi: Error 403"]}}
  an installation with errors: {is: core.cnrm.cloud.google.com ConfigConnector, says: googleServiceAccount, status: {healthy: false, errors: ["error during reconciliation: spec.googleServiceAccount is needed"]}}
progressing:
  a connection not yet accepted: {is: compute.cnrm.cloud.google.com ComputeForwardingRule, status: {pscConnectionStatus: PENDING, conditions: [Ready=True UpToDate]}}
suspended:
  a machine that is switched off: {is: compute.cnrm.cloud.google.com ComputeInstance, status: {currentStatus: TERMINATED, conditions: [Ready=True UpToDate]}}
unknown:
  an unmanaged rule: {is: compute.cnrm.cloud.google.com ComputeForwardingRule, status: {conditions: [Ready=False Unmanaged]}}
healthy:
  a machine: {is: compute.cnrm.cloud.google.com ComputeInstance, status: {currentStatus: RUNNING, conditions: [Ready=True UpToDate]}}
  a customization: {is: customize.core.cnrm.cloud.google.com ControllerResource, status: {healthy: true}}
none:
  a service mapping: {is: core.cnrm.cloud.google.com ServiceMapping}
