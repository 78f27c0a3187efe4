{{- with .Values.telemetry }}
{{- if .podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "worldkeep.metadata" (list $ "pods") | nindent 2 }}
    {{- with .labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "worldkeep.selector" $ | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      scheme: https
      interval: 15s
      tlsConfig:
        serverName: worldkeep
        ca:
          secret: {name: {{ include "worldkeep.tlsName" $ | quote }}, key: ca.crt}
{{- end }}
{{- if .rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "worldkeep.metadata" (list $ "alerts") | nindent 2 }}
    {{- with .labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  groups:
    {{- (fromYaml .rules).groups | required "telemetry.rules must be a file of Prometheus rules" | toYaml | nindent 4 }}
{{- end }}
{{- end }}
