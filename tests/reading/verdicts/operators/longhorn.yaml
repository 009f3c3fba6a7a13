# Model-labelled objects; test_operators.py describes the format.
degraded:
  a volume short of replicas: {is: longhorn.io Volume, status: {state: attached, robustness: degraded}}
suspended:
  a detached volume: {is: longhorn.io Volume, status: {state: detached, robustness: unknown, conditions: [Scheduled=True]}}
