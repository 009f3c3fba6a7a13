# Prometheus operator
- group: monitoring.coreos.com
  kind: [AlertmanagerConfig, PodMonitor, Probe, PrometheusRule, ScrapeConfig, ServiceMonitor]
  rules:
    # Configuration gets a status only behind a feature gate.
    - when:
        status: {present: false}
      verdict: none
