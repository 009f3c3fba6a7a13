# Model-labelled objects; test_operators.py describes the format.
degraded:
  an expired certificate under renewal: {is: cert-manager.io Certificate, status: {conditions: [Ready=False Expired, Issuing=True Expired]}}
  a valid certificate whose renewal failed:
    is: cert-manager.io Certificate
    says: rate limited
    status: {lastFailureTime: "2026-01-01T00:00:00Z", conditions: [Ready=True Ready, "Issuing=False Failed: rate limited"]}
  a certificate on its second attempt: {is: cert-manager.io Certificate, status: {failedIssuanceAttempts: 1, conditions: [Ready=False DoesNotExist, Issuing=True DoesNotExist]}}
  a denied request: {is: cert-manager.io CertificateRequest, status: {conditions: [Denied=True policy, Ready=False Denied]}}
  an issuer that cannot register: {is: cert-manager.io ClusterIssuer, status: {conditions: [Ready=False ErrRegisterACMEAccount]}}
  an invalid order: {is: acme.cert-manager.io Order, status: {state: invalid}}
progressing:
  a certificate moving to another issuer: {is: cert-manager.io Certificate, status: {conditions: [Ready=False IncorrectIssuer, Issuing=True IncorrectIssuer]}}
  a pending request: {is: cert-manager.io CertificateRequest, status: {conditions: [Approved=True, Ready=False Pending]}}
  an order that can be finalized: {is: acme.cert-manager.io Order, status: {state: ready}}
healthy:
  a certificate: {is: cert-manager.io Certificate, status: {conditions: [Ready=True Ready]}}
  a valid order: {is: acme.cert-manager.io Order, status: {state: valid}}
