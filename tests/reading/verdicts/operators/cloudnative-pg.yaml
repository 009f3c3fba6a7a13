# Model-labelled objects; test_operators.py describes the format.
degraded:
  a database that cannot archive: {is: postgresql.cnpg.io Cluster, status: {conditions: [Ready=True, ContinuousArchiving=False]}}
suspended:
  a database left alone: {is: postgresql.cnpg.io Cluster, metadata: {annotations: {cnpg.io/reconciliationLoop: disabled}}, status: {conditions: [Ready=True]}}
