{{- if not .Values.volume.existingClaim }}
{{- include "jamwatch.volume" (list . .Release.Namespace .Release.Name) }}
{{- end }}
