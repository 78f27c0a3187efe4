{{- range $suffix, $workload := include "worldkeep.workloads" . | fromJson }}
{{- with $workload.values.autoscaling }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "worldkeep.metadata" (list $ $suffix) | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $.Release.Name }}-{{ $suffix }}}
  minReplicas: {{ int $workload.replicas }}
  maxReplicas: {{ int .maxShards }}
  metrics:
    {{- with .actionsPerSecond }}
    - type: Pods
      pods:
        metric: {name: worldkeep_shard_actions_per_second}
        target: {type: AverageValue, averageValue: {{ int64 . | quote }}}
    {{- end }}
    {{- with .cpuPercent }}
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ int . }}}
    {{- end }}
  # Each change moves regions, and the load takes a while to settle afterwards.
  behavior:
    scaleUp:
      stabilizationWindowSeconds: 30
      policies: [{type: Pods, value: 2, periodSeconds: 60}]
    scaleDown:
      stabilizationWindowSeconds: 600
      policies: [{type: Pods, value: 1, periodSeconds: 120}]
{{- end }}
{{- end }}
