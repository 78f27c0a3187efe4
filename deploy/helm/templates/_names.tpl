{{/* The release's name, which starts every object's. Services have the strictest rule. */}}
{{- define "worldkeep.name" -}}
{{- if not (regexMatch "^[a-z][a-z0-9-]{0,50}$" .Release.Name) -}}
{{- fail "the release's name must be at most 51 small letters, digits and dashes, and start with a letter" -}}
{{- end -}}
{{- .Release.Name -}}
{{- end -}}

{{/*
A map's name as a label and a part of a name. One that had to be changed gets two dashes and a hash, and an unchanged
one never has two dashes, so `PEI`, `pei` and `p.e.i` stay apart.
*/}}
{{- define "worldkeep.mapLabel" -}}
{{- if and (regexMatch "^[a-z0-9]+(-[a-z0-9]+)*$" .) (le (len .) 32) -}}
{{- . -}}
{{- else -}}
{{- regexReplaceAll "[^a-z0-9]+" (lower .) "-" | trunc 20 | trimAll "-" | default "map" }}--{{ sha256sum . | trunc 10 -}}
{{- end -}}
{{- end -}}

{{/* Selects all of the release's pods. */}}
{{- define "worldkeep.selector" -}}
app.kubernetes.io/name: worldkeep
app.kubernetes.io/instance: {{ include "worldkeep.name" . | quote }}
{{- end -}}

{{- define "worldkeep.labels" -}}
{{ include "worldkeep.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end -}}

{{/* The metadata of RELEASE-SUFFIX, given (list $ SUFFIX). */}}
{{- define "worldkeep.metadata" -}}
{{- $root := first . -}}
name: {{ include "worldkeep.name" $root }}-{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "worldkeep.labels" $root | nindent 2 }}
{{- end -}}

{{- define "worldkeep.secretName" -}}
{{- .Values.secret.existingSecret | default (printf "%s-secret" .Release.Name) -}}
{{- end -}}

{{- define "worldkeep.tlsName" -}}
{{- .Values.tls.existingSecret | default (printf "%s-tls" .Release.Name) -}}
{{- end -}}

{{/* What the certificate that the chart makes is for, with commas between. */}}
{{- define "worldkeep.certificateNames" -}}
{{- $gateway := printf "%s-gateway" .Release.Name -}}
{{- $qualified := printf "%s.%s" $gateway .Release.Namespace -}}
{{- $names := list "worldkeep" "localhost" "127.0.0.1" "::1" $gateway $qualified -}}
{{- $names = concat $names (list (printf "%s.svc" $qualified) (printf "%s.svc.cluster.local" $qualified)) -}}
{{- concat $names .Values.tls.names | uniq | sortAlpha | join "," -}}
{{- end -}}

{{/* A host as a part of a URL. */}}
{{- define "worldkeep.host" -}}
{{- ternary (printf "[%s]" .) . (contains ":" .) -}}
{{- end -}}
