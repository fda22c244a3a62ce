apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "jamwatch.labels" . | nindent 4 }}
spec:
  selector: {{- include "jamwatch.labels" . | nindent 4 }}
  ports:
    - {name: http, port: 8090, targetPort: http}
