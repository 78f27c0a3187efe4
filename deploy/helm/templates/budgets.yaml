{{- if .Values.maxUnavailable }}
{{- range $suffix, $workload := include "worldkeep.workloads" . | fromJson }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "worldkeep.metadata" (list $ $suffix) | nindent 2 }}
spec:
  maxUnavailable: {{ int $.Values.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- toYaml $workload.selector | nindent 6 }}
{{- end }}
{{- end }}
