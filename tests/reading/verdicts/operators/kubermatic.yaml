# Model-labelled objects; test_operators.py describes the format.
none:
  an allocation: {is: kubermatic.k8c.io IPAMAllocation}
