{{- if .Values.monitoring.rules }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Values.name }}
  namespace: {{ .Values.namespace }}
  labels: {{ toJson .Values.monitoring.labels }}
spec: {{- .Files.Get "files/alerts.yml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Values.name }}-dashboard
  namespace: {{ .Values.namespace }}
  labels: {{ merge (dict "grafana_dashboard" "1") .Values.monitoring.labels | toJson }}
data:
  jamwatch.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
