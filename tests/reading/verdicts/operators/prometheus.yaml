# Model-labelled objects; test_operators.py describes the format.
none:
  a service monitor: {is: monitoring.coreos.com ServiceMonitor}
