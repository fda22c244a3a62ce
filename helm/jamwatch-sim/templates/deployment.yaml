apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "jamwatch.labels" . | nindent 4 }}
spec:
  # Two pods would claim the same E2 nodes.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "jamwatch.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "jamwatch.labels" . | nindent 8 }}
    spec:
      {{- include "jamwatch.pod" . | nindent 6 }}
      containers:
        - name: sim
          args: [sim, run]
          {{- include "jamwatch.container" . | nindent 10 }}
          env:
            {{- include "jamwatch.env" (list "JAMWATCH_SIM_" .Values.settings) | indent 12 }}
            {{- if not .Values.standIn }}
            - {name: JAMWATCH_SIM_E2_ADDRESS, value: {{ quote .Values.e2Address }}}
            {{- else }}
            {{- include "jamwatch.env" (list "JAMWATCH_SIM_PLATFORM__" (dict "host" "0.0.0.0" "cluster_names" true)) | indent 12 }}
            - name: JAMWATCH_SIM_PLATFORM__ADVERTISED_HOST
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
          ports:
            - {name: appmgr-http, containerPort: 8082}
            - {name: submgr-http, containerPort: 8088}
            - {name: e2mgr-http, containerPort: 3800}
            - {name: a1mediator-http, containerPort: 10000}
            - {name: a1mediator-rmr, containerPort: 4562}
            - {name: alarms-http, containerPort: 8083}
          startupProbe: {tcpSocket: {port: e2mgr-http}, periodSeconds: 1, failureThreshold: 180}
          livenessProbe: {httpGet: {path: /ric/v1/health/alive, port: appmgr-http}, periodSeconds: 10, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /ric/v1/health/ready, port: appmgr-http}, periodSeconds: 2, timeoutSeconds: 5}
            {{- end }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.logsClaim }}
            - {name: logs, mountPath: /logs, readOnly: true}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- with .Values.logsClaim }}
        - {name: logs, persistentVolumeClaim: {claimName: {{ quote . }}, readOnly: true}}
        {{- end }}
