{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Values.name }}-xapp
  namespace: {{ .Values.namespace }}
spec:
  podSelector:
    matchLabels: {{- include "jamwatch.labels" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- include "jamwatch.ingress" (list .Values.networkPolicy.platformNamespaces (list "rmrdata" "rmrroute" "http")) | indent 4 }}
    {{- include "jamwatch.ingress" (list .Values.networkPolicy.clientNamespaces (list "http" "api" "grpc")) | indent 4 }}
    {{- with include "xapp.udpPorts" . | fromJsonArray }}
    - from: {{ toJson $.Values.feeds.senders }}
      ports:
        {{- range . }}
        - {port: {{ . }}, protocol: UDP}
        {{- end }}
    {{- end }}
{{- end }}
