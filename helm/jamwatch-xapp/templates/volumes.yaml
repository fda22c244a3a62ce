{{- range $index := until (int .Values.shards) }}
{{- with include "xapp.claim" (list $ $index) }}
---
{{- include "jamwatch.volume" (list $ $.Values.namespace .) }}
{{- end }}
{{- end }}
