# Red Hat's 3scale
- group: apps.3scale.net
  kind: APIManager
  rules:
    # Available is False, with no reason, whether its deployments are starting or have failed.
    - when: {status.deployments.starting: {present: true}}
      verdict: progressing
      reason: Starting
      message: Some of its deployments are starting.
