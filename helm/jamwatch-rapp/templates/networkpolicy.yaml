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
    {{- include "jamwatch.ingress" (list (concat (list .Release.Namespace .Values.xapp.namespace) (.Values.networkPolicy.clientNamespaces | default list)) (list "http")) | indent 4 }}
{{- end }}
