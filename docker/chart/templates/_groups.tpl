{{/*
The values' API groups as JSON, or a refusal. The role reads every resource of these, so each must
be able to hold only custom resources. A CRD's group has a dot, which "" (Secrets) and "*" lack.
The check is here and not in the schema, which a flag can turn off. A test compares the built-in
groups with those of resources/sources/files/groups.py.
*/}}
{{- define "kindsight.groups" -}}
{{- $kubernetes := list
  "admission" "admissionregistration" "apiextensions" "apiregistration" "audit" "auditregistration"
  "authentication" "authorization" "certificates" "client.authentication" "coordination"
  "custom.metrics" "discovery" "events" "external.metrics" "flowcontrol.apiserver" "imagepolicy"
  "internal.apiserver" "kubeadm" "meta" "metrics" "networking" "node" "rbac.authorization"
  "resource" "scheduling" "settings" "storage" "storagemigration" -}}
{{- $openshift := list
  "apps" "authorization" "build" "image" "oauth" "project" "quota" "route" "security" "template" "user" -}}
{{- $builtIn := list "packages.operators.coreos.com" -}}
{{- range $kubernetes }}{{ $builtIn = append $builtIn (print . ".k8s.io") }}{{ end -}}
{{- range $openshift }}{{ $builtIn = append $builtIn (print . ".openshift.io") }}{{ end -}}
{{- $groups := list -}}
{{- range .Values.apiGroups }}{{ $groups = append $groups (toString .) }}{{ end -}}
{{- range $groups -}}
  {{- if or (has . $builtIn) (not (regexMatch `^[a-z0-9-]+(\.[a-z0-9-]+)+$` .)) -}}
    {{- fail (printf "apiGroups has %q, which is not a group of custom resources; use the list that `kindsight rbac --groups` prints." .) -}}
  {{- end -}}
{{- end -}}
{{- toJson $groups -}}
{{- end }}
