# Istio, which writes a status on its configuration only if analysis is switched on
- group: [networking.istio.io, security.istio.io, telemetry.istio.io, extensions.istio.io]
  rules:
    - when: {status.validationMessages.level: [ERROR, Error]}
      verdict: degraded
      reason: ValidationError
      messageFrom: status.validationMessages.type.name
  outcome: none
  facts:
    Hosts: spec.hosts
    Host: spec.host
    Gateways: spec.gateways
