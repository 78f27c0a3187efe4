{{/* What a workload's process is given. Each takes (list $ WORKLOAD). */}}

{{- define "worldkeep.args" -}}
{{- $root := first . }}{{ $workload := last . }}{{ $values := $root.Values }}{{ $command := $workload.command -}}
{{- $v6 := eq $values.ipFamily "IPv6" }}{{ $any := ternary "[::]" "0.0.0.0" $v6 -}}
{{- $flags := dict "listen" (printf "%s:%d" $any (int $workload.port)) "metrics-listen" (printf "%s:7409" $any)
      "tls-cert" "/etc/worldkeep/tls.crt" "tls-key" "/etc/worldkeep/tls.key"
      "log" $values.log.filter "log-format" $values.log.format "otlp-endpoint" $values.telemetry.otlpEndpoint
      "map" $workload.map -}}
{{- if hasKey $values.telemetry "traceRatio" -}}
  {{- $_ := set $flags "trace-ratio" (toString $values.telemetry.traceRatio) -}}
{{- end -}}
{{- if $values.secret.previousSecret -}}
  {{- $_ := set $flags "previous-secret-file" "/etc/worldkeep/previous-secret" -}}
{{- end -}}

{{- if ne $command "persistence" -}}
  {{- /* Twice, so that a caller whose replica falls silent opens another connection instead of waiting on that one. */ -}}
  {{- $_ := set $flags "persistence" (printf "%[1]s-persistence:7401,%[1]s-persistence:7401" $root.Release.Name) -}}
{{- end -}}

{{- if has $command (list "shard" "power") -}}
  {{- $_ := set $flags "advertise" (printf "%s:%d" (ternary "[$(POD_IP)]" "$(POD_IP)" $v6) (int $workload.port)) -}}
{{- else if $values.redis.host -}}
  {{- with $values.redis -}}
    {{- $user := ternary (printf "%s@" (urlquery .user)) "" (ne .user "") -}}
    {{- $_ := set $flags "redis-url" (printf "%s://%s%s:%d/%d" (ternary "rediss" "redis" .tls) $user
          (include "worldkeep.host" .host) (int .port) (int .database)) -}}
    {{- if .passwordSecret.name }}{{ $_ := set $flags "redis-password-file" "/etc/worldkeep/redis-password" }}{{ end -}}
  {{- end -}}
{{- end -}}

{{- if eq $command "gateway" -}}
  {{- with $values.gateway -}}
    {{- if not (has (values .jwks | compact | len) (list 0 3)) -}}
      {{- fail "gateway.jwks needs all of url, issuer and audience" -}}
    {{- end -}}
    {{- $flags = merge $flags (dict "allow-origin" (join "," .allowOrigins)
          "jwks" .jwks.url "jwt-issuer" .jwks.issuer "jwt-audience" .jwks.audience) -}}
    {{- if .publicTlsSecret -}}
      {{- $flags = merge $flags (dict "public-cert" "/etc/worldkeep/public.crt" "public-cert-key" "/etc/worldkeep/public.key") -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- if eq $command "persistence" -}}
  {{- with $values.postgres -}}
    {{- $host := required "postgres.host is required: the chart brings no database" .host | toString -}}
    {{- $_ := set $flags "database-url" (printf "postgres://%s@%s:%d/%s?sslmode=%s%s" (urlquery .user)
          (include "worldkeep.host" $host) (int .port) (urlquery .database) .sslMode
          (ternary "&sslrootcert=/etc/worldkeep/postgres-ca.crt" "" (ne .caSecret.name ""))) -}}
    {{- if .passwordSecret.name }}{{ $_ := set $flags "database-password-file" "/etc/worldkeep/postgres-password" }}{{ end -}}
  {{- end -}}
  {{- with $values.persistence -}}
    {{- $flags = merge $flags (dict "lease-period" .leasePeriod "ledger-retention" .ledgerRetention
          "max-instances" (toString (int64 .maxInstances))) -}}
  {{- end -}}
{{- end -}}

- {{ $command }}
{{- range $flag, $value := $flags }}
{{- if $value }}
- {{ printf "--%s=%s" $flag $value | quote }}
{{- end }}
{{- end }}
{{- range $workload.values.args }}
- {{ quote . }}
{{- end }}
{{- end -}}

{{- define "worldkeep.env" -}}
{{- $root := first . }}{{ $workload := last . -}}
- name: POD_IP
  valueFrom:
    fieldRef: {fieldPath: status.podIP}
{{- /* Variables, so that `kubectl exec ... -- worldkeep status` has them too. */}}
- {name: WORLDKEEP_SECRET_FILE, value: /etc/worldkeep/secret}
- {name: WORLDKEEP_TLS_CA, value: /etc/worldkeep/ca.crt}
{{- if $root.Values.trustedCaSecret.name }}
- {name: SSL_CERT_FILE, value: /etc/worldkeep/trusted-ca.crt}
- {name: SSL_CERT_DIR, value: /etc/ssl/certs}
{{- end }}
{{- with $workload.values.env }}
{{ toYaml . }}
{{- end }}
{{- end -}}

{{/* The sources of /etc/worldkeep. A service gets only the files that it reads. */}}
{{- define "worldkeep.files" -}}
{{- $root := first . }}{{ $values := $root.Values }}{{ $command := (last .).command -}}
{{- $tls := include "worldkeep.tlsName" $root -}}
{{- $files := dict "secret" (dict "name" (include "worldkeep.secretName" $root) "key" "secret")
      "previous-secret" (dict "name" $values.secret.previousSecret "key" "secret")
      "trusted-ca.crt" $values.trustedCaSecret -}}
{{- range list "ca.crt" "tls.crt" "tls.key" }}{{ $_ := set $files . (dict "name" $tls "key" .) }}{{ end -}}
{{- if and $values.redis.host (has $command (list "gateway" "persistence")) -}}
  {{- $_ := set $files "redis-password" $values.redis.passwordSecret -}}
{{- end -}}
{{- if eq $command "gateway" -}}
  {{- $_ := set $files "public.crt" (dict "name" $values.gateway.publicTlsSecret "key" "tls.crt") -}}
  {{- $_ := set $files "public.key" (dict "name" $values.gateway.publicTlsSecret "key" "tls.key") -}}
{{- else if eq $command "persistence" -}}
  {{- $_ := set $files "postgres-password" $values.postgres.passwordSecret -}}
  {{- $_ := set $files "postgres-ca.crt" $values.postgres.caSecret -}}
{{- end -}}
{{- range $path, $source := $files }}
{{- if $source.name }}
- secret:
    name: {{ quote $source.name }}
    items: [{key: {{ quote $source.key }}, path: {{ $path }}}]
{{- end }}
{{- end }}
{{- end -}}
