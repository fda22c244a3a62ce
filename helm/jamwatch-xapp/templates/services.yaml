{{- $kinds := dict "rmr" (dict "rmrdata" 4560 "rmrroute" 4561) "http" (dict "http" 8080) "grpc" (dict "grpc" 50051) }}
{{- if .Values.tlsSecret }}
{{- $_ := set $kinds "api" (dict "api" 8443) }}
{{- end }}
{{- range $index := until (int .Values.shards) }}
{{- $app := printf "%s-%s" $.Values.namespace (include "xapp.instance" (list $ $index)) }}
{{- range $kind, $ports := $kinds }}
---
apiVersion: v1
kind: Service
metadata:
  name: service-{{ $app }}-{{ $kind }}
  namespace: {{ $.Values.namespace }}
  labels: {{- include "jamwatch.labels" $ | nindent 4 }}
spec:
  selector: {app: {{ $app }}}
  # The platform pushes routes and calls back within milliseconds of registration, before any probe has run.
  publishNotReadyAddresses: {{ has $kind (list "rmr" "http") }}
  ports:
    {{- range $name, $port := $ports }}
    - {name: {{ $name }}, port: {{ $port }}, targetPort: {{ $name }}}
    {{- end }}
{{- end }}
{{- end }}
