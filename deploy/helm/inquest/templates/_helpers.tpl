{{- define "inquest.name" -}}
{{ ternary .Release.Name (printf "%s-inquest" .Release.Name) (contains "inquest" .Release.Name) | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "inquest.selector" -}}
app.kubernetes.io/name: inquest
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "inquest.labels" -}}
{{ include "inquest.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "inquest.metadata" -}}
name: {{ include "inquest.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "inquest.labels" . | nindent 2 }}
{{- end }}
