# Model-labelled objects; test_operators.py describes the format.
degraded:
  a tenant that has lost drives: {is: minio.min.io Tenant, status: {currentState: Initialized, healthStatus: yellow}}
