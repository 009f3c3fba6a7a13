# Model-labelled objects; test_operators.py describes the format.
degraded:
  a contested record: {is: kuadrant.io DNSRecord, says: keeps changing, status: {writeCounter: 12, conditions: [Ready=False AwaitingValidation]}}
  a record with a failing primary:
    is: kuadrant.io DNSRecord
    says: quota
    status: {conditions: [Ready=True], remoteRecordStatuses: {a: {conditions: [Ready=True]}, b: {conditions: ["Ready=False ProviderError: quota"]}}}
  a failing probe: {is: kuadrant.io DNSHealthCheckProbe, says: timeout, status: {healthy: false, reason: i/o timeout}}
progressing:
  a record written a moment ago: {is: kuadrant.io DNSRecord, status: {conditions: ["Healthy=False HealthChecksFailed: Probes are creating", Ready=False AwaitingValidation]}}
  a record with a lagging primary:
    is: kuadrant.io DNSRecord
    metadata: {generation: 2}
    status:
      conditions: [{type: Ready, status: "True", observedGeneration: 2}]
      remoteRecordStatuses: {a: {conditions: [{type: Ready, status: "True", observedGeneration: 1}]}}
suspended:
  a record on standby: {is: kuadrant.io DNSRecord, status: {conditions: [Active=False NotMemberOfActiveGroup, Ready=False MemberOfInactiveGroup, "Healthy=False HealthChecksFailed: Probes are creating"]}}
unknown:
  a record that no operator has seen: {is: kuadrant.io DNSRecord}
  a probe that has never passed: {is: kuadrant.io DNSHealthCheckProbe, status: {status: 404, reason: "Status code: 404", consecutiveFailures: 1}}
healthy:
  a probe under its threshold: {is: kuadrant.io DNSHealthCheckProbe, says: "502", status: {healthy: true, consecutiveFailures: 1, reason: "Status code: 502"}}
