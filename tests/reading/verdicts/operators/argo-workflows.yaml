# Model-labelled objects; test_operators.py describes the format.
progressing:
  a workflow that retries a step: {is: argoproj.io Workflow, status: {phase: Running, nodes: {a: {phase: Failed}}}}
