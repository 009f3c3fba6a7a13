# Argo Rollouts
- group: argoproj.io
  kind: Rollout
  # The phase sums up conditions whose reasons, such as RolloutHealthy, are the same either way.
  rules:
    - when: {status.phase: Degraded, status.abort: true}
      verdict: degraded
      reason: RolloutAborted
      messageFrom: status.message
    - {when: {status.phase: Degraded}, verdict: degraded, messageFrom: status.message}
    - {when: {status.phase: Paused}, verdict: suspended, messageFrom: status.message}
    - {when: {spec.paused: true}, verdict: suspended, reason: Paused}
    - {when: {status.phase: Progressing}, verdict: progressing, messageFrom: status.message}
    - {when: {status.phase: Healthy}, verdict: healthy}
    - when:
        status.pauseConditions: {present: true}
      verdict: suspended
      reason: Paused
      messageFrom: status.pauseConditions.reason
  facts:
    Step: status.currentStepIndex
    Stable revision: status.stableRS
    Current revision: status.currentPodHash
    Paused for: status.pauseConditions.reason
    Images: spec.template.spec.containers.image

- group: argoproj.io
  kind: [AnalysisRun, Experiment]
  phases:
    Running: progressing
  # A run tolerates failed measurements up to its limits.
  ignore: [status.metricResults, status.runSummary, status.dryRunSummary]

- group: argoproj.io
  kind: [AnalysisTemplate, ClusterAnalysisTemplate]
  rules:
    - when:
        status: {present: false}
      verdict: none
