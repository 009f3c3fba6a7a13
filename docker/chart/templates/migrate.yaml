# This runs before the rest of the release exists, so it may use nothing else that the chart makes.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "kindsight.name" . }}-migrate
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kindsight.labels" . | nindent 4 }}
    app.kubernetes.io/component: migrate
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    # A job that failed stays, for its log, until the next attempt.
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 3
  template:
    {{- include "kindsight.pod" (dict "part" "migrate" "Values" .Values "Release" .Release "Chart" .Chart) | nindent 4 }}
