# Model-labelled objects; test_operators.py describes the format.
degraded:
  a closed connection: {is: compute.cnrm.cloud.google.com ComputeForwardingRule, status: {pscConnectionStatus: CLOSED, conditions: [Ready=True UpToDate]}}
progressing:
  a connection not yet accepted: {is: compute.cnrm.cloud.google.com ComputeForwardingRule, status: {pscConnectionStatus: PENDING, conditions: [Ready=True UpToDate]}}
unknown:
  an unmanaged rule: {is: compute.cnrm.cloud.google.com ComputeForwardingRule, status: {conditions: [Ready=False Unmanaged]}}
