# Model-labelled objects; test_operators.py describes the format.
degraded:
  a host that cannot be reached: {is: metal3.io BareMetalHost, says: refused, status: {operationalStatus: error, errorMessage: The BMC refused the login, provisioning: {state: registering}}}
progressing:
  a host under inspection: {is: metal3.io BareMetalHost, status: {operationalStatus: OK, provisioning: {state: inspecting}}}
healthy:
  a host that was installed by other means: {is: metal3.io BareMetalHost, status: {operationalStatus: OK, provisioning: {state: externally provisioned}}}
none:
  a host that is only recorded: {is: metal3.io BareMetalHost, status: {operationalStatus: discovered, provisioning: {state: unmanaged}}}
  the settings: {is: metal3.io Provisioning, status: {observedGeneration: 1}}
