# Metal3, by the provisioning states of its baremetal-operator.
- group: metal3.io
  outcome: none

- group: metal3.io
  kind: BareMetalHost
  outcome: optional
  rules:
    - when: {status.operationalStatus: error}
      verdict: degraded
      reason: HostError
      messageFrom: status.errorMessage
    # A host with no management address is only recorded.
    - when: {status.provisioning.state: unmanaged}
      verdict: none
    - when: {status.operationalStatus: detached}
      verdict: suspended
      reason: Detached
    - when: {status.provisioning.state: [available, ready, provisioned, externally provisioned]}
      verdict: healthy
      reason: OK
  ignore: [status.hardware, status.operationHistory]

- group: metal3.io
  kind: [HostFirmwareComponents, HostFirmwareSettings]
  conditions:
    ChangeDetected: ignored
  # These are the firmware's own names and values.
  ignore: [status.settings]
