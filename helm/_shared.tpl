{{/* What the three charts share. Each links this file into its templates folder. */}}

{{- define "jamwatch.labels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes (list PREFIX SETTINGS). `$` is doubled because Kubernetes would expand $(NAME). */}}
{{- define "jamwatch.env" -}}
{{- $prefix := first . }}
{{- range $name, $value := last . }}
{{- if not (kindIs "invalid" $value) }}
- name: {{ $prefix }}{{ upper $name }}
  value: {{ kindIs "string" $value | ternary $value (toJson $value) | replace "$" "$$" | quote }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes (list VARIABLE SECRET KEY). */}}
{{- define "jamwatch.secretEnv" }}
- name: {{ index . 0 }}
  valueFrom:
    secretKeyRef: {name: {{ index . 1 | quote }}, key: {{ index . 2 }}}
{{- end }}

{{/* Takes (list ROOT NAMESPACE NAME). An upgrade reads the tokens back, so that clients keep working. */}}
{{- define "jamwatch.tokens" -}}
{{- $kept := (lookup "v1" "Secret" (index . 1) (index . 2)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ index . 2 }}
  namespace: {{ index . 1 }}
  labels: {{- include "jamwatch.labels" (first .) | nindent 4 }}
data:
  {{- range list "admin-token" "read-token" }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 43 | b64enc) }}
  {{- end }}
{{- end }}

{{/* Takes (list ROOT NAMESPACE NAME), and gives a claim that outlives the release, with its local volume if asked. */}}
{{- define "jamwatch.volume" -}}
{{- $root := first . }}
{{- $namespace := index . 1 }}
{{- $name := last . }}
{{- $volume := $root.Values.volume }}
{{- $localName := printf "%s-%s" $namespace $name }}
{{- with $volume.localPath }}
apiVersion: v1
kind: PersistentVolume
metadata:
  name: {{ $localName }}
  labels: {{- include "jamwatch.labels" $root | nindent 4 }}
  annotations: {helm.sh/resource-policy: keep}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: {{ quote $volume.size }}}
  persistentVolumeReclaimPolicy: Retain
  claimRef: {namespace: {{ $namespace }}, name: {{ $name }}}
  local: {path: {{ quote . }}}
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions:
            - key: kubernetes.io/hostname
              operator: In
              values: [{{ required "volume.localPath needs volume.localNode" $volume.localNode | quote }}]
---
{{- end }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  namespace: {{ $namespace }}
  labels: {{- include "jamwatch.labels" $root | nindent 4 }}
  annotations: {helm.sh/resource-policy: keep}
spec:
  accessModes: [ReadWriteOnce]
  {{- if $volume.localPath }}
  storageClassName: ""
  volumeName: {{ $localName }}
  {{- else if $volume.storageClass }}
  storageClassName: {{ quote $volume.storageClass }}
  {{- end }}
  resources:
    requests: {storage: {{ quote $volume.size }}}
{{- end }}

{{- define "jamwatch.pod" -}}
automountServiceAccountToken: false
# A Service named jamwatch-rapp would otherwise set JAMWATCH_RAPP_PORT to a URL.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
nodeSelector: {{ toJson .Values.nodeSelector }}
tolerations: {{ toJson .Values.tolerations }}
{{- end }}

{{- define "jamwatch.container" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
resources: {{ toJson .Values.resources }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* Takes (list ALIVE_PATH READY_PATH SCHEME). The start may take long where the kernels must be compiled. */}}
{{- define "jamwatch.probes" -}}
{{- $alive := dict "path" (index . 0) "port" "http" "scheme" (index . 2) }}
startupProbe: {httpGet: {{ toJson $alive }}, periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 180}
livenessProbe: {httpGet: {{ toJson $alive }}, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 3}
readinessProbe: {httpGet: {{ set $alive "path" (index . 1) | toJson }}, periodSeconds: 2, timeoutSeconds: 5}
{{- end }}

{{/* Takes (list NAMESPACES PORTS), and gives one ingress rule. An empty `from` would let everyone in. */}}
{{- define "jamwatch.ingress" }}
{{- if first . }}
- from:
    - namespaceSelector:
        matchExpressions:
          - {key: kubernetes.io/metadata.name, operator: In, values: {{ first . | toJson }}}
  ports:
    {{- range last . }}
    - port: {{ . }}
    {{- end }}
{{- end }}
{{- end }}
