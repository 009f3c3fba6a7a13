# Harvester
- group: [harvesterhci.io, "*.harvesterhci.io"]
  outcome: none

- group: network.harvesterhci.io
  kind: NodeNetwork
  messages:
    # Each node gets one at installation, and it stays so until a VLAN network is set up.
    No network interface has been specified: suspended

- group: harvesterhci.io
  kind: Addon
  rules:
    - when: {spec.enabled: false}
      verdict: suspended
      reason: Disabled
      message: The add-on is switched off.

- group: harvesterhci.io
  kind: BlockDevice
  rules:
    - when: {status.provisionPhase: Unprovisioned}
      verdict: none
  conditions:
    Mounted: ignored
