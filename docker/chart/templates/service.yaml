apiVersion: v1
kind: Service
metadata:
  name: {{ include "kindsight.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kindsight.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "kindsight.selector" . | nindent 4 }}
    app.kubernetes.io/component: web
  ports:
    - {name: http, port: 8420, targetPort: http}
