{{- if not .Values.tokensSecret }}
{{- include "jamwatch.tokens" (list . .Values.namespace (include "xapp.tokensSecret" .)) }}
{{- end }}
