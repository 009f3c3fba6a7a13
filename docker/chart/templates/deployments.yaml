{{- range $part := tuple "web" "worker" "scheduler" }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "kindsight.name" $ }}-{{ $part }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "kindsight.labels" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $part }}
spec:
  replicas: {{ eq $part "scheduler" | ternary 1 (get $.Values $part).replicas }}
  {{- if ne $part "web" }}
  # Old and new workers would take turns to store objects under different rules.
  strategy: {type: Recreate}
  {{- end }}
  selector:
    matchLabels:
      {{- include "kindsight.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $part }}
  template:
    {{- include "kindsight.pod" (dict "part" $part "Values" $.Values "Release" $.Release "Chart" $.Chart) | nindent 4 }}
{{- end }}
