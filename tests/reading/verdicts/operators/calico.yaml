# Model-labelled objects; test_operators.py describes the format.
degraded:
  a part that fails: {is: operator.tigera.io TigeraStatus, says: crash, status: {conditions: [Available=False, "Degraded=True PodFailure: A pod is in a crash loop", Progressing=False]}}
unknown:
  an API server in an early release: {is: operator.tigera.io APIServer, problem: false}
healthy:
  an installation: {is: operator.tigera.io Installation, status: {computed: {calicoNetwork: {bgp: Disabled}}, conditions: [Ready=True AllObjectsAvailable, Degraded=False, Progressing=False]}}
none:
  the controllers' settings: {is: crd.projectcalico.org KubeControllersConfiguration, status: {runningConfig: {healthChecks: Enabled}}}
