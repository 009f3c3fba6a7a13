# Model-labelled objects; test_operators.py describes the format.
degraded:
  a node that cannot be launched: {is: karpenter.sh NodeClaim, says: capacity, status: {conditions: ["Launched=False InsufficientCapacityError: There is no capacity", Ready=False UnhealthyDependents]}}
  a pool whose nodes never register: {is: karpenter.sh NodePool, status: {conditions: [Ready=True, NodeRegistrationHealthy=False RegistrationFailed]}}
healthy:
  a node that may be replaced: {is: karpenter.sh NodeClaim, status: {conditions: [Launched=True, Registered=True, Initialized=True, Drifted=True AMIDrift, Consolidatable=True, Ready=True]}}
  a pool that has launched nothing: {is: karpenter.sh NodePool, status: {conditions: [Ready=True, NodeClassReady=True, "NodeRegistrationHealthy=Unknown AwaitingReconciliation: object is awaiting reconciliation"]}}
unknown:
  a pool in an early release: {is: karpenter.sh NodePool, problem: false, status: {resources: {cpu: "8"}}}
