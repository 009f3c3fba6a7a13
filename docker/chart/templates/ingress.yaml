{{- if .Values.ingress.enabled }}
{{- $url := required "The Ingress takes its host from publicUrl; set that, such as https://kindsight.example.com." .Values.publicUrl }}
{{- $host := (urlParse $url).hostname | lower | required "publicUrl has no host; write it as https://kindsight.example.com." }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "kindsight.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kindsight.labels" . | nindent 4 }}
  annotations: {{ toJson .Values.ingress.annotations }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls:
    - hosts: [{{ quote $host }}]
      secretName: {{ quote . }}
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ include "kindsight.name" . }}
                port: {name: http}
{{- end }}
