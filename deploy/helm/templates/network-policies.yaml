{{- with .Values.networkPolicy }}
{{- if .enabled }}
{{- $ours := include "worldkeep.selector" $ | fromYaml }}
# Shuts out all that no policy lets in.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "worldkeep.metadata" (list $ "all") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{ toJson $ours }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  {{- with .metricsFrom }}
  ingress:
    - ports: [{port: 7409, protocol: TCP}]
      from: {{ toJson . }}
  {{- end }}
  {{- with .egress }}
  egress:
    - to:
        - podSelector:
            matchLabels: {{ toJson $ours }}
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- toYaml . | nindent 4 }}
  {{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "worldkeep.metadata" (list $ "gateway") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{ merge (dict "app.kubernetes.io/component" "gateway") $ours | toJson }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 7400, protocol: TCP}]
      {{- with .gatewayFrom }}
      from: {{ toJson . }}
      {{- end }}
{{- range list
      (dict "name" "persistence" "port" 7401 "pods" (list "persistence") "callers" (list "gateway" "shard" "pool" "power"))
      (dict "name" "shards" "port" 7402 "pods" (list "shard" "pool") "callers" (list "gateway" "shard" "pool" "power"))
      (dict "name" "power" "port" 7403 "pods" (list "power") "callers" (list "gateway")) }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "worldkeep.metadata" (list $ .name) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{ toJson $ours }}
    matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: {{ toJson .pods }}}]
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: {{ .port }}, protocol: TCP}]
      from:
        - podSelector:
            matchLabels: {{ toJson $ours }}
            matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: {{ toJson .callers }}}]
{{- end }}
{{- end }}
{{- end }}
