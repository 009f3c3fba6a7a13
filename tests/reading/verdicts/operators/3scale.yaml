# Model-labelled objects; test_operators.py describes the format.
progressing:
  a manager that is starting: {is: apps.3scale.net APIManager, status: {conditions: [Available=False], deployments: {starting: [zync]}}}
