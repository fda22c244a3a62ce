{{/* The ports of the srsran+udp feeds, as a JSON list. */}}
{{- define "xapp.udpPorts" }}
{{- $ports := list }}
{{- range $feed := .Values.settings.feeds }}
{{- if hasPrefix "srsran+udp:" (lower (trim $feed)) }}
{{- $port := regexFind "//(0\\.0\\.0\\.0|\\[::\\]):[0-9]+" $feed | regexFind "[0-9]+$" }}
{{- if not $port }}
{{- fail (printf "no gNB could reach %s in a pod: write srsran+udp://0.0.0.0:PORT" $feed) }}
{{- end }}
{{- $ports = append $ports (int $port) }}
{{- end }}
{{- end }}
{{- toJson $ports }}
{{- end }}
