# Model-labelled objects; test_operators.py describes the format.
degraded:
  a network that cannot be set up: {is: network.harvesterhci.io NodeNetwork, status: {conditions: ["Ready=False: failed to set up the bridge"]}}
suspended:
  a network that was never set up: {is: network.harvesterhci.io NodeNetwork, status: {conditions: ["Ready=False: No network interface has been specified yet"]}}
  an add-on that is off: {is: harvesterhci.io Addon, spec: {enabled: false}, status: {status: AddonDisabled}}
none:
  a setting: {is: harvesterhci.io Setting, status: {}}
  a disk that is not in use: {is: harvesterhci.io BlockDevice, status: {state: Active, provisionPhase: Unprovisioned}}
