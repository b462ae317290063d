{{/* Short enough to leave room for a suffix within Kubernetes' 63 characters. */}}
{{- define "firn.name" -}}
{{- ternary .Release.Name (printf "%s-firn" .Release.Name) (contains "firn" .Release.Name) | trunc 52 | trimSuffix "-" -}}
{{- end }}

{{- define "firn.selector" -}}
app.kubernetes.io/name: firn
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "firn.labels" -}}
{{ include "firn.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "firn.tlsSecret" -}}
{{- if eq (empty .Values.tls.existingSecret) (empty .Values.tls.certManager.issuerRef) }}
{{- fail "set one of tls.existingSecret and tls.certManager.issuerRef" }}
{{- end }}
{{- .Values.tls.existingSecret | default (printf "%s-tls" (include "firn.name" .)) }}
{{- end }}
