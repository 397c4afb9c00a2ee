apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "inquest.metadata" . | nindent 2 }}
data:
  config.yaml: {{ toYaml .Values.config | toJson }}
  {{- range $name, $text := .Values.skills }}
  {{ printf "skill-%s" $name | quote }}: {{ toJson $text }}
  {{- end }}
