# Elastic Cloud on Kubernetes
- group: elasticsearch.k8s.elastic.co
  kind: Elasticsearch
  conditions:
    # False throughout every upgrade, of which the phase already tells.
    RunningDesiredVersion: ignored
  ignore: [status.inProgressOperations]
  references:
    - {path: spec.secureSettings.secretName, group: "", kind: Secret}

- group: [kibana.k8s.elastic.co, apm.k8s.elastic.co, beat.k8s.elastic.co]
  references:
    - {path: spec.elasticsearchRef, group: elasticsearch.k8s.elastic.co, kind: Elasticsearch}
