{{- if not .Values.tokensSecret }}
{{- include "jamwatch.tokens" (list . .Release.Namespace (printf "%s-tokens" .Release.Name)) }}
{{- end }}
{{- if not .Values.xapp.tokenSecret }}
{{- with (lookup "v1" "Secret" .Values.xapp.namespace (printf "%s-xapp-tokens" .Values.xapp.name)).data }}
---
# A pod cannot read a Secret of another namespace.
apiVersion: v1
kind: Secret
metadata:
  name: {{ $.Release.Name }}-xapp-token
  namespace: {{ $.Release.Namespace }}
  labels: {{- include "jamwatch.labels" $ | nindent 4 }}
data:
  admin-token: {{ get . "admin-token" }}
{{- end }}
{{- end }}
