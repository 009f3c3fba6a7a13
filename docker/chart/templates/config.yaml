{{- with .Values.config }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "kindsight.name" $ }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "kindsight.labels" $ | nindent 4 }}
data:
  config.yaml: {{ kindIs "string" . | ternary . (toYaml .) | quote }}
{{- end }}
