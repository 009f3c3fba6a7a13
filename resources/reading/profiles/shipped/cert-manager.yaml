# cert-manager
- group: cert-manager.io
  kind: Certificate
  rules:
    # Clients already refuse it, even while a new one is on its way.
    - when:
        status.conditions[?(@.type=="Ready")].reason: Expired
      verdict: degraded
      condition: Ready
    - when:
        status.conditions[?(@.type=="Issuing")].status: true
        status.failedIssuanceAttempts: {above: 0}
      verdict: degraded
      condition: Issuing
      reason: IssuanceRetried
      message: Issuing has failed before, and is being tried again.
    # A failed renewal leaves Ready True until the old certificate expires.
    - when:
        status.conditions[?(@.type=="Issuing")].status: false
        status.lastFailureTime: {present: true}
      verdict: degraded
      condition: Issuing
    # Its reason, such as IncorrectIssuer, says why issuing began.
    - when:
        status.conditions[?(@.type=="Issuing")].status: true
      verdict: progressing
      condition: Issuing
  deadline: status.notAfter
  references:
    - {path: spec.secretName, group: "", kind: Secret}
  facts:
    DNS names: spec.dnsNames
    Expires: status.notAfter
    Renews: status.renewalTime
    Issuer: spec.issuerRef.name
    Secret: spec.secretName
    Failed attempts: status.failedIssuanceAttempts

- group: acme.cert-manager.io
  kind: [Order, Challenge]
  phases:
    # In ACME, an order is ready when it can be finalized, and valid when it has been.
    ready: progressing
  ignore: [status.authorizations]
