{{- $workloads := include "worldkeep.workloads" . | fromJson }}
{{- with .Values.gateway.service }}
apiVersion: v1
kind: Service
metadata:
  {{- include "worldkeep.metadata" (list $ "gateway") | nindent 2 }}
  {{- with .annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .type }}
  sessionAffinity: {{ .sessionAffinity }}
  {{- if ne .type "ClusterIP" }}
  externalTrafficPolicy: {{ .externalTrafficPolicy }}
  {{- end }}
  {{- with .loadBalancerSourceRanges }}
  loadBalancerSourceRanges: {{ toJson . }}
  {{- end }}
  selector:
    {{- toYaml $workloads.gateway.selector | nindent 4 }}
  ports:
    # The name tells meshes and load balancers to pass the TLS through.
    - name: tls
      port: {{ int .port }}
      targetPort: grpc
      {{- with .nodePort }}
      nodePort: {{ int . }}
      {{- end }}
{{- end }}
---
# Shards and power need no Service: they tell persistence their pods' addresses.
apiVersion: v1
kind: Service
metadata:
  {{- include "worldkeep.metadata" (list . "persistence") | nindent 2 }}
spec:
  selector:
    {{- toYaml $workloads.persistence.selector | nindent 4 }}
  ports:
    - {name: tls, port: 7401, targetPort: grpc}
