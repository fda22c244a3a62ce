{{- if .Values.standIn }}
{{- $ports := dict "appmgr-http" 8080 "submgr-http" 8088 "e2mgr-http" 3800 "a1mediator-http" 10000 "a1mediator-rmr" 4562 "alarmmanager-http" 8080 }}
{{- range $name, $port := $ports }}
---
apiVersion: v1
kind: Service
metadata:
  name: service-ricplt-{{ $name }}
  namespace: {{ $.Release.Namespace }}
  labels: {{- include "jamwatch.labels" $ | nindent 4 }}
spec:
  selector: {{- include "jamwatch.labels" $ | nindent 4 }}
  ports:
    # A container port's name has 15 characters at most.
    - {port: {{ $port }}, targetPort: {{ replace "alarmmanager" "alarms" $name }}}
{{- end }}
{{- end }}
