{{/* Short enough for the longest suffix to fit in 63 characters. */}}
{{- define "kindsight.name" -}}
{{- $name := .Release.Name -}}
{{- if not (contains "kindsight" $name) }}{{ $name = printf "%s-kindsight" $name }}{{ end -}}
{{- $name | trunc 53 | trimSuffix "-" -}}
{{- end }}

{{- define "kindsight.selector" -}}
app.kubernetes.io/name: kindsight
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "kindsight.labels" -}}
{{ include "kindsight.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Helm reads every number as a float, and would print a million as 1e+06. */}}
{{- define "kindsight.text" -}}
{{- kindIs "string" . | ternary . (toJson .) -}}
{{- end }}
