{{- $known := .Files.Get "files/rules.yaml" | fromYaml }}
{{- $rules := $known.namespaced }}
{{- if not .Values.rbac.namespaces }}
{{- $rules = concat $rules $known.clusterWide }}
{{- end }}
{{- range .Values.rbac.apiGroups }}
{{- if or (not (contains "." .)) (contains "*" .) }}
{{- fail "rbac.apiGroups takes groups of custom resources, such as argoproj.io. The core group and * would grant Secrets" }}
{{- end }}
{{- $rules = append $rules (dict "apiGroups" (list .) "resources" (list "*") "verbs" (list "list")) }}
{{- end }}
{{- $account := dict "kind" "ServiceAccount" "name" (include "inquest.name" .) "namespace" .Release.Namespace }}
{{- /* These live outside the release's namespace, where two releases of one name would collide. */}}
{{- $name := printf "%s:%s" .Release.Namespace (include "inquest.name" .) }}
{{- range $namespace := .Values.rbac.namespaces | default (list "") | uniq }}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
{{- $metadata := dict "name" $name "labels" (include "inquest.labels" $ | fromYaml) }}
{{- if $namespace }}
{{- $_ := set $metadata "namespace" $namespace }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- toYaml $rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name | quote }}
subjects:
  {{- toYaml (prepend $.Values.rbac.extraSubjects $account) | nindent 2 }}
{{- end }}
