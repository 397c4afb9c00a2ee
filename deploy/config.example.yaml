# Every section is optional. docs/configuration.md lists the keys. Keep credentials in variables.
slack:
  channels: [C0OPS00000, C0PAYMENTS]
  direct_messages: ["*"]
  default_namespaces:
    C0PAYMENTS: [payments]
  access:
    - channels: [C0OPS00000]
      namespaces: ["*"]
    - channels: [C0PAYMENTS]
      namespaces: [payments, ledger]
    - people: [S0ONCALL00]
      namespaces: ["*"]

store:
  retention: 14d

sources:
  prometheus:
    url: http://prometheus.monitoring:9090
  alertmanager:
    url: http://alertmanager.monitoring:9093
  argocd:
    url: https://argocd.example
    token: ${ARGOCD_TOKEN}

model:
  name: anthropic/claude-sonnet-4-6

investigation:
  budget:
    daily_usd: 5

redaction:
  patterns:
    - 'CUST-\d{8}'
