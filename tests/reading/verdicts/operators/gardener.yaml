# Model-labelled objects; test_operators.py describes the format.
progressing:
  a shoot being reconciled: {is: core.gardener.cloud Shoot, metadata: {labels: {shoot.gardener.cloud/status: progressing}}, status: {conditions: [EveryNodeReady=False]}}
