{{- $sqlite := eq .Values.store "sqlite" }}
{{- if and $sqlite (gt (int .Values.replicas) 1) }}
{{- fail "more than one replica needs store: redis, and REDIS_URL in the Secret" }}
{{- end }}
{{- $env := dict "INQUEST_CONFIG" "/etc/inquest/config.yaml" "INQUEST_DATA_DIR" "/data" "INQUEST_LOG_FORMAT" "json" }}
{{- with .Values.channels }}
{{- $_ := set $env "INQUEST_CHANNELS" (join "," .) }}
{{- end }}
{{- with .Values.rbac.namespaces }}
{{- $_ := set $env "INQUEST_NAMESPACES" (join "," .) }}
{{- end }}
{{- if .Values.skills }}
{{- $_ := set $env "INQUEST_SKILLS" "/etc/inquest/skills" }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "inquest.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    type: {{ ternary "Recreate" "RollingUpdate" $sqlite }}
  selector:
    matchLabels:
      {{- include "inquest.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "inquest.labels" . | nindent 8 }}
      annotations:
        # The config and skills are read at start-up, so a change must replace the pods.
        checksum/config: {{ list .Values.config .Values.skills | toJson | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "inquest.name" . }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: 15
      priorityClassName: {{ quote .Values.priorityClassName }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "inquest.selector" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: inquest
          image: {{ required "set image.repository to where you pushed the image; see docs/install.md" .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve]
          envFrom:
            - secretRef:
                name: {{ quote .Values.secretName }}
          env:
            {{- range $name, $value := mergeOverwrite $env .Values.env }}
            - name: {{ quote $name }}
              value: {{ quote $value }}
            {{- end }}
            {{- if not $sqlite }}
            # Named, so that the pod does not start without it and fall back to a store of its own.
            - name: REDIS_URL
              valueFrom:
                secretKeyRef:
                  name: {{ quote .Values.secretName }}
                  key: REDIS_URL
            {{- end }}
          ports:
            - name: http
              containerPort: 8080
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: config, mountPath: /etc/inquest, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- if $sqlite }}
            - {name: data, mountPath: /data}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
        {{- with .Values.extraContainers }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      volumes:
        - name: config
          configMap:
            name: {{ include "inquest.name" . }}
            items:
              - {key: config.yaml, path: config.yaml}
              {{- range $name, $_ := .Values.skills }}
              - key: {{ printf "skill-%s" $name | quote }}
                path: {{ printf "skills/%s/SKILL.md" $name | quote }}
              {{- end }}
        - name: tmp
          emptyDir: {}
        {{- if and $sqlite .Values.persistence.enabled }}
        - name: data
          persistentVolumeClaim:
            claimName: {{ include "inquest.name" . }}
        {{- else if $sqlite }}
        - name: data
          emptyDir: {}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
