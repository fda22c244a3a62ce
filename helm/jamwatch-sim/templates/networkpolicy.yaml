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
  {{- if .Values.standIn }}
  ingress:
    {{- $ports := list "appmgr-http" "submgr-http" "e2mgr-http" "a1mediator-http" "a1mediator-rmr" "alarms-http" }}
    {{- include "jamwatch.ingress" (list .Values.networkPolicy.clientNamespaces $ports) | indent 4 }}
  {{- end }}
{{- end }}
