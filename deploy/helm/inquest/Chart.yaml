apiVersion: v2
name: inquest
description: A read-only Slack bot that diagnoses Kubernetes incidents
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
