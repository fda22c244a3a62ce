{{- if and (gt (int .Values.shards) 1) (not .Values.redis.host) }}
{{- fail "shards share policies through Redis: set redis.host" }}
{{- end }}
{{- range $index := until (int .Values.shards) }}
{{- with $ }}
{{- $instance := include "xapp.instance" (list . $index) }}
{{- $service := printf "service-%s-%s" .Values.namespace $instance }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Values.namespace }}-{{ $instance }}
  namespace: {{ .Values.namespace }}
  labels: {{- include "jamwatch.labels" . | nindent 4 }}
spec:
  replicas: 1
  # An old pod that stopped after the new one started would deregister it.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: {{ .Values.namespace }}-{{ $instance }}}
  template:
    metadata:
      labels:
        app: {{ .Values.namespace }}-{{ $instance }}
        {{- include "jamwatch.labels" . | nindent 8 }}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080", prometheus.io/path: /metrics}
    spec:
      {{- include "jamwatch.pod" . | nindent 6 }}
      containers:
        - name: xapp
          args: [xapp]
          {{- include "jamwatch.container" . | nindent 10 }}
          {{- include "jamwatch.probes" (list "/ric/v1/health/alive" "/ric/v1/health/ready" "HTTP") | nindent 10 }}
          ports:
            - {name: http, containerPort: 8080}
            - {name: api, containerPort: 8443}
            - {name: grpc, containerPort: 50051}
            - {name: rmrdata, containerPort: 4560}
            - {name: rmrroute, containerPort: 4561}
          env:
            {{- $own := dict "host" "0.0.0.0" "data_dir" "/var/lib/jamwatch" "name" .Values.name }}
            {{- $_ := set $own "callback_host" (printf "%s-http.%s" $service .Values.namespace) }}
            {{- $_ := merge $own (dict "shard_count" .Values.shards) }}
            {{- $_ := set $own "shard_index" $index }}
            {{- if .Values.tlsSecret }}
            {{- $_ := merge $own (dict "tls_cert_file" "/etc/jamwatch/tls/tls.crt" "tls_key_file" "/etc/jamwatch/tls/tls.key") }}
            {{- end }}
            {{- if .Values.rappCaSecret }}
            {{- $_ := set $own "rapp_ca_file" "/etc/jamwatch/ca/ca.crt" }}
            {{- end }}
            {{- include "jamwatch.env" (list "JAMWATCH_XAPP_" $own) | indent 12 }}
            {{- include "jamwatch.env" (list "JAMWATCH_XAPP_" .Values.settings) | indent 12 }}
            {{- include "jamwatch.secretEnv" (list "JAMWATCH_XAPP_ADMIN_TOKEN" (include "xapp.tokensSecret" .) "admin-token") | indent 12 }}
            {{- include "jamwatch.secretEnv" (list "JAMWATCH_XAPP_READ_TOKEN" (include "xapp.tokensSecret" .) "read-token") | indent 12 }}
            {{- with .Values.redis.host }}
            - {name: DBAAS_SERVICE_HOST, value: {{ quote . }}}
            {{- end }}
          envFrom:
            {{- if and .Values.redis.host .Values.redis.configMap }}
            - configMapRef: {name: {{ quote .Values.redis.configMap }}, optional: true}
            {{- end }}
            {{- with .Values.envFromSecret }}
            - secretRef: {name: {{ quote . }}}
            {{- end }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: data, mountPath: /var/lib/jamwatch}
            {{- if .Values.feeds.volume }}
            - {name: feeds, mountPath: /var/feeds, readOnly: true}
            {{- end }}
            {{- if .Values.tlsSecret }}
            - {name: tls, mountPath: /etc/jamwatch/tls, readOnly: true}
            {{- end }}
            {{- if .Values.rappCaSecret }}
            - {name: ca, mountPath: /etc/jamwatch/ca, readOnly: true}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- with include "xapp.claim" (list . $index) }}
        - {name: data, persistentVolumeClaim: {claimName: {{ . }}}}
        {{- else }}
        - {name: data, emptyDir: {}}
        {{- end }}
        {{- with .Values.feeds.volume }}
        - {{ merge (dict "name" "feeds") . | toJson }}
        {{- end }}
        {{- with .Values.rappCaSecret }}
        - {name: ca, secret: {secretName: {{ quote . }}}}
        {{- end }}
        {{- with .Values.tlsSecret }}
        - {name: tls, secret: {secretName: {{ quote . }}}}
        {{- end }}
{{- end }}
{{- end }}
