image:
  # Required: where you pushed the image that the project's Dockerfile builds.
  repository: ""
  # The chart's appVersion by default.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# A Secret that you create. Each key becomes a variable: SLACK_BOT_TOKEN, SLACK_APP_TOKEN, a model's key and so on.
secretName: inquest

# Ids of the Slack channels that the bot answers in.
channels: []

# Further variables, such as PROMETHEUS_URL or INQUEST_MODEL.
env: {}

# The config file. Write ${NAME} for a key of the Secret.
config: {}

# Each skill's name and the text of its SKILL.md: --set-file skills.payments=payments/SKILL.md
skills: {}

# sqlite keeps one replica's data on a volume. redis takes REDIS_URL from the Secret, and allows several.
store: sqlite
replicas: 1
persistence:
  # Without a claim, conversations and waiting questions go with the pod.
  enabled: true
  size: 2Gi
  storageClassName: ""

rbac:
  # Empty grants reads across the cluster. A list grants them in those namespaces, and nothing cluster-wide.
  namespaces: []
  # API groups of custom resources to read, such as argoproj.io or gateway.networking.k8s.io.
  apiGroups: []
  # Others who get the same reads, such as a Google service account: [{kind: User, name: EMAIL}]
  extraSubjects: []

serviceAccount:
  # For Workload Identity: iam.gke.io/gcp-service-account
  annotations: {}

networkPolicy:
  enabled: true
  # Who may reach the bot's port: by default any pod. Add an ipBlock for a load balancer. Empty admits nobody.
  from:
    - namespaceSelector: {}
  # Egress rules: by default anywhere. The bot needs DNS, the API server, Slack, its store, sources and model.
  egress:
    - {}

# A ServiceMonitor and the alert rules, for the Prometheus Operator.
monitoring:
  enabled: false
  labels: {}

resources:
  requests:
    cpu: 50m
    memory: 64Mi
  limits:
    memory: 512Mi

podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
extraContainers: []
extraVolumes: []
extraVolumeMounts: []
