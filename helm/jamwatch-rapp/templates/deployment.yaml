{{- $xapp := .Values.xapp }}
{{- $urls := list }}
{{- $streams := list }}
{{- range until (int $xapp.shards) }}
{{- $service := printf "service-%s-%s%s" $xapp.namespace $xapp.name (gt (int $xapp.shards) 1 | ternary (printf "-%d" .) "") }}
{{- $urls = append $urls (printf (empty $xapp.caSecret | ternary "http://%s-http.%s:8080" "https://%s-api.%s:8443") $service $xapp.namespace) }}
{{- $streams = append $streams (printf "%s-grpc.%s:50051" $service $xapp.namespace) }}
{{- end }}
{{- $own := dict "host" "0.0.0.0" "data_dir" "/var/lib/jamwatch" "xapp_urls" $urls "xapp_grpc" $streams }}
{{- $_ := set $own "xapp_token_file" "/etc/jamwatch/xapp/admin-token" }}
{{- if .Values.tlsSecret }}
{{- $_ := merge $own (dict "tls_cert_file" "/etc/jamwatch/tls/tls.crt" "tls_key_file" "/etc/jamwatch/tls/tls.key") }}
{{- end }}
{{- if $xapp.caSecret }}
{{- $_ := set $own "ca_file" "/etc/jamwatch/ca/ca.crt" }}
{{- end }}
{{- $tokens := .Values.tokensSecret | default (printf "%s-tokens" .Release.Name) }}
{{- $scheme := empty .Values.tlsSecret | ternary "HTTP" "HTTPS" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "jamwatch.labels" . | nindent 4 }}
spec:
  # One rApp uses the volume at a time.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "jamwatch.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "jamwatch.labels" . | nindent 8 }}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8090"
        prometheus.io/path: /metrics
        prometheus.io/scheme: {{ lower $scheme }}
    spec:
      {{- include "jamwatch.pod" . | nindent 6 }}
      containers:
        - name: rapp
          args: [rapp]
          {{- include "jamwatch.container" . | nindent 10 }}
          {{- include "jamwatch.probes" (list "/healthz" "/readyz" $scheme) | nindent 10 }}
          ports:
            - {name: http, containerPort: 8090}
          env:
            {{- include "jamwatch.env" (list "JAMWATCH_RAPP_" $own) | indent 12 }}
            {{- include "jamwatch.env" (list "JAMWATCH_RAPP_" .Values.settings) | indent 12 }}
            {{- include "jamwatch.secretEnv" (list "JAMWATCH_RAPP_ADMIN_TOKEN" $tokens "admin-token") | indent 12 }}
            {{- include "jamwatch.secretEnv" (list "JAMWATCH_RAPP_READ_TOKEN" $tokens "read-token") | indent 12 }}
          {{- with .Values.envFromSecret }}
          envFrom:
            - secretRef: {name: {{ quote . }}}
          {{- end }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: data, mountPath: /var/lib/jamwatch}
            - {name: xapp, mountPath: /etc/jamwatch/xapp, readOnly: true}
            {{- if .Values.tlsSecret }}
            - {name: tls, mountPath: /etc/jamwatch/tls, readOnly: true}
            {{- end }}
            {{- if $xapp.caSecret }}
            - {name: ca, mountPath: /etc/jamwatch/ca, readOnly: true}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        - name: data
          persistentVolumeClaim: {claimName: {{ .Values.volume.existingClaim | default .Release.Name | quote }}}
        # Optional, so that the rApp takes labels and logs before any xApp is installed.
        - name: xapp
          secret: {secretName: {{ $xapp.tokenSecret | default (printf "%s-xapp-token" .Release.Name) | quote }}, optional: true}
        {{- with .Values.tlsSecret }}
        - {name: tls, secret: {secretName: {{ quote . }}}}
        {{- end }}
        {{- with $xapp.caSecret }}
        - {name: ca, secret: {secretName: {{ quote . }}}}
        {{- end }}
