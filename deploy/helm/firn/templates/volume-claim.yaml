{{- if not .Values.ledger.existingSecret }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "firn.name" . }}
  labels: {{- include "firn.labels" . | nindent 4 }}
  annotations:
    # Verdicts cost credits to earn, so the ledger outlives the release.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.ledger.volume.storageClassName }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ .Values.ledger.volume.size }}
{{- end }}
