{{- with .Values.tls.certManager }}
{{- if .issuerRef }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: {{ include "firn.name" $ }}
  labels: {{- include "firn.labels" $ | nindent 4 }}
spec:
  secretName: {{ include "firn.tlsSecret" $ }}
  dnsNames: {{ .dnsNames | default nil | required "set tls.certManager.dnsNames" | toJson }}
  issuerRef: {{ toJson .issuerRef }}
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
{{- end }}
{{- end }}
