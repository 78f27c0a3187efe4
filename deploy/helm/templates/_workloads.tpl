{{/*
Every Deployment, by the end of its name. Each has the `command` that it runs, its `port`, `replicas`, its own
`selector`, its `map` if any, and `values`, where a key replaces the same key of the more general values.
*/}}
{{- define "worldkeep.workloads" -}}
{{- $all := dict -}}
{{- range $command, $port := dict "gateway" 7400 "persistence" 7401 "power" 7403 -}}
  {{- $own := get $.Values $command -}}
  {{- $_ := set $all $command (dict "command" $command "port" $port "replicas" $own.replicas
        "selector" (dict "app.kubernetes.io/component" $command) "layers" (list $own)) -}}
{{- end -}}

{{- $_ := set $all "pool" (dict "command" "shard" "port" 7402 "replicas" .Values.pool.shards
      "selector" (dict "app.kubernetes.io/component" "pool") "layers" (list .Values.shard .Values.pool)) -}}

{{- range $map, $own := .Values.maps -}}
  {{- if $own -}}
    {{- $label := include "worldkeep.mapLabel" $map -}}
    {{- $suffix := printf "map-%s" $label -}}
    {{- with get $all $suffix -}}
      {{- fail (printf "the maps %s and %s would both be %s: rename one" .map $map $suffix) -}}
    {{- end -}}
    {{- $_ := set $all $suffix (dict "command" "shard" "port" 7402 "replicas" $own.shards "map" $map
          "selector" (dict "app.kubernetes.io/component" "shard" "worldkeep/map" $label)
          "layers" (list $.Values.shard $own)) -}}
  {{- end -}}
{{- end -}}

{{- range $suffix, $workload := $all -}}
  {{- $values := dict -}}
  {{- range prepend $workload.layers $.Values.pods -}}
    {{- range $key, $value := . }}{{ $_ := set $values $key $value }}{{ end -}}
  {{- end -}}
  {{- with $values.autoscaling -}}
    {{- if or (lt (int $values.shards) 1) (lt (int .maxShards) (int $values.shards)) -}}
      {{- fail (printf "%s: with autoscaling, shards must be from 1 to maxShards" ($workload.map | default "pool")) -}}
    {{- end -}}
    {{- if and .cpuPercent (not (dig "resources" "requests" "cpu" "" $values)) -}}
      {{- fail (printf "%s: cpuPercent needs resources.requests.cpu" ($workload.map | default "pool")) -}}
    {{- end -}}
  {{- end -}}
  {{- $_ := set $workload "values" $values -}}
  {{- $_ := unset $workload "layers" -}}
  {{- $_ := set $workload "selector" (merge $workload.selector (include "worldkeep.selector" $ | fromYaml)) -}}
{{- end -}}
{{- toJson $all -}}
{{- end -}}
