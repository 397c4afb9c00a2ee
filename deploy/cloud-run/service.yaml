# deploy.sh fills in the variables.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: ${SERVICE}
spec:
  template:
    metadata:
      annotations:
        # The bot works after it has acked, so it needs CPU between requests and an instance that stays.
        run.googleapis.com/cpu-throttling: "false"
        autoscaling.knative.dev/minScale: "1"
        autoscaling.knative.dev/maxScale: "3"
        run.googleapis.com/network-interfaces: '[{"network": "${NETWORK}", "subnetwork": "${SUBNET}"}]'
        run.googleapis.com/vpc-access-egress: private-ranges-only
    spec:
      serviceAccountName: ${ACCOUNT}
      containers:
        - image: ${IMAGE}
          args: [serve]
          ports:
            - containerPort: 8080
          resources:
            limits: {cpu: "1", memory: 512Mi}
          startupProbe:
            httpGet: {path: /readyz}
            periodSeconds: 5
            timeoutSeconds: 3
            failureThreshold: 36
          livenessProbe:
            httpGet: {path: /healthz}
            timeoutSeconds: 5
          env:
            - {name: INQUEST_CHANNELS, value: "${CHANNELS}"}
            - {name: INQUEST_CONFIG, value: /etc/inquest/config.yaml}
            - {name: INQUEST_LOG_FORMAT, value: json}
            - {name: GOOGLE_CLOUD_PROJECT, value: "${PROJECT}"}
            - {name: REDIS_CA_FILE, value: /etc/redis/ca.pem}
            - name: REDIS_URL
              valueFrom:
                secretKeyRef: {name: "${SERVICE}-redis-url", key: "${REDIS_URL_VERSION}"}
            - name: SLACK_BOT_TOKEN
              valueFrom:
                secretKeyRef: {name: "${SERVICE}-bot-token", key: "${BOT_TOKEN_VERSION}"}
            - name: SLACK_SIGNING_SECRET
              valueFrom:
                secretKeyRef: {name: "${SERVICE}-signing-secret", key: "${SIGNING_SECRET_VERSION}"}
            - name: INQUEST_WEBHOOK_TOKEN
              valueFrom:
                secretKeyRef: {name: "${SERVICE}-webhook-token", key: "${WEBHOOK_TOKEN_VERSION}"}
          volumeMounts:
            - {name: config, mountPath: /etc/inquest}
            - {name: redis-ca, mountPath: /etc/redis}
      volumes:
        - name: config
          secret:
            secretName: ${SERVICE}-config
            items:
              - {key: "${CONFIG_VERSION}", path: config.yaml}
        - name: redis-ca
          secret:
            secretName: ${SERVICE}-redis-ca
            items:
              - {key: "${REDIS_CA_VERSION}", path: ca.pem}
