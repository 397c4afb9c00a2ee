apiVersion: v1
kind: Service
metadata:
  {{- include "inquest.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "inquest.selector" . | nindent 4 }}
  ports:
    - name: http
      port: 8080
      targetPort: http
