{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
spec:
  podSelector:
    matchLabels: {{- include "jamwatch.labels" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- include "jamwatch.ingress" (list (append .Values.networkPolicy.clientNamespaces .Release.Namespace) (list "http")) | indent 4 }}
{{- end }}
