{{- with include "xapp.udpPorts" . | fromJsonArray }}
{{- if gt (int $.Values.shards) 1 }}
{{- fail "a datagram reaches only one shard: give srsran+udp feeds a release of their own, with shards=1" }}
{{- end }}
{{- if and $.Values.networkPolicy.enabled (not $.Values.feeds.senders) }}
{{- fail "the NetworkPolicy would drop the gNB's datagrams: set feeds.senders" }}
{{- end }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $.Values.name }}-feeds
  namespace: {{ $.Values.namespace }}
  labels: {{- include "jamwatch.labels" $ | nindent 4 }}
spec:
  type: {{ $.Values.feeds.serviceType }}
  {{- if ne $.Values.feeds.serviceType "ClusterIP" }}
  # gNBs are told apart by their addresses, which a hop to another node would hide.
  externalTrafficPolicy: Local
  {{- end }}
  selector: {app: {{ $.Values.namespace }}-{{ include "xapp.instance" (list $ 0) }}}
  ports:
    {{- range . }}
    - {name: udp-{{ . }}, port: {{ . }}, protocol: UDP}
    {{- end }}
{{- end }}
