{{- if not .Values.volume.existingClaim }}
{{- $localName := printf "%s-%s" .Release.Namespace .Release.Name }}
{{- with .Values.volume.localPath }}
apiVersion: v1
kind: PersistentVolume
metadata:
  name: {{ $localName }}
  labels: {{- include "jamwatch.labels" $ | nindent 4 }}
  annotations: {helm.sh/resource-policy: keep}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: {{ quote $.Values.volume.size }}}
  persistentVolumeReclaimPolicy: Retain
  claimRef: {namespace: {{ $.Release.Namespace }}, name: {{ $.Release.Name }}}
  local: {path: {{ quote . }}}
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions:
            - key: kubernetes.io/hostname
              operator: In
              values: [{{ required "volume.localPath needs volume.localNode" $.Values.volume.localNode | quote }}]
---
{{- end }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "jamwatch.labels" . | nindent 4 }}
  annotations: {helm.sh/resource-policy: keep}
spec:
  accessModes: [ReadWriteOnce]
  {{- if .Values.volume.localPath }}
  storageClassName: ""
  volumeName: {{ $localName }}
  {{- else if .Values.volume.storageClass }}
  storageClassName: {{ quote .Values.volume.storageClass }}
  {{- end }}
  resources:
    requests: {storage: {{ quote .Values.volume.size }}}
{{- end }}
