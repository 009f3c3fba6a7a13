# Model-labelled objects; test_operators.py describes the format.
degraded:
  a binding without services: {is: operators.coreos.com ServiceBinding, status: {conditions: [CollectionReady=False EmptyServiceSelectors]}}
healthy:
  a binding with no application: {is: operators.coreos.com ServiceBinding, status: {conditions: [CollectionReady=True, InjectionReady=False EmptyApplication]}}
