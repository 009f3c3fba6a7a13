# Model-labelled objects; test_operators.py describes the format.
degraded:
  a machine that failed: {is: cluster.x-k8s.io Machine, says: quota, status: {phase: Failed, failureMessage: The quota is used up}}
progressing:
  a deployment that grows: {is: cluster.x-k8s.io MachineDeployment, status: {phase: ScalingUp, conditions: [Available=True, ScalingUp=True ScalingUp]}}
  a machine that never joins: {is: cluster.x-k8s.io Machine, status: {phase: Provisioned}}
healthy:
  a cluster at rest:
    is: cluster.x-k8s.io Cluster
    status: {phase: Provisioned, conditions: [Available=True Available, RollingOut=False NotRollingOut, Remediating=False NotRemediating, ScalingDown=False NotScalingDown, ScalingUp=False NotScalingUp, Paused=False NotPaused, Deleting=False NotDeleting]}
none:
  a record of what was applied: {is: addons.cluster.x-k8s.io ClusterResourceSetBinding}
