{{/* Takes (list ROOT INDEX): the name that a shard registers under. */}}
{{- define "xapp.instance" -}}
{{- $values := (first .).Values }}
{{- $values.name }}{{ if gt (int $values.shards) 1 }}-{{ last . }}{{ end }}
{{- end }}

{{/* Takes (list ROOT INDEX): the name of a shard's claim, or nothing if it has none. */}}
{{- define "xapp.claim" -}}
{{- $values := (first .).Values }}
{{- if or $values.volume.storageClass $values.volume.localPath }}{{ $values.name }}-xapp-{{ last . }}{{ end }}
{{- end }}

{{- define "xapp.tokensSecret" -}}
{{ .Values.tokensSecret | default (printf "%s-xapp-tokens" .Values.name) }}
{{- end }}
