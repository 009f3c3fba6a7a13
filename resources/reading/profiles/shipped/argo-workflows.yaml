# Argo Workflows
- group: argoproj.io
  kind: Workflow
  conditions:
    PodRunning: ignored
  phases:
    Running: progressing
  # A step may fail and be retried in a workflow that succeeds.
  ignore: [status.nodes, status.storedTemplates, status.storedWorkflowTemplateSpec]
  counters: [status.resourcesDuration]
  facts:
    Progress: status.progress
    Started: status.startedAt
    Finished: status.finishedAt
    Template: spec.workflowTemplateRef.name

- group: argoproj.io
  kind: [WorkflowTemplate, ClusterWorkflowTemplate]
  rules:
    - when:
        status: {present: false}
      verdict: none
