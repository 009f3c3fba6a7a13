# Model-labelled objects; test_operators.py describes the format.
degraded:
  a rejected upstream: {is: gloo.solo.io Upstream, status: {state: 2}}
progressing:
  a pending upstream: {is: gloo.solo.io Upstream, status: {statuses: {gloo-system: {state: 0}}}}
healthy:
  an accepted upstream: {is: gloo.solo.io Upstream, status: {state: 1}}
