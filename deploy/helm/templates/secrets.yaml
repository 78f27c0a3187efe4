{{- /* Each is read back from the cluster if it is there, and outlives the release, as the database does. */}}
{{- $name := include "worldkeep.name" . }}
{{- if not .Values.secret.existingSecret }}
{{- $kept := lookup "v1" "Secret" .Release.Namespace (printf "%s-secret" $name) }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "worldkeep.metadata" (list . "secret") | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
type: Opaque
data:
  secret: {{ dig "data" "secret" "" $kept | default (randAlphaNum 64 | b64enc) | quote }}
{{- end }}

{{- if not .Values.tls.existingSecret }}
{{- $days := 3650 }}
{{- $ca := dict }}
{{- with (lookup "v1" "Secret" .Release.Namespace (printf "%s-ca" $name)).data }}
  {{- $ca = buildCustomCert (get . "tls.crt") (get . "tls.key") }}
{{- else }}
  {{- $ca = genCA (printf "Worldkeep CA of %s" $name) $days }}
{{- end }}

{{- $names := include "worldkeep.certificateNames" . }}
{{- $kept := lookup "v1" "Secret" .Release.Namespace (printf "%s-tls" $name) }}
{{- $data := $kept.data }}
{{- if or (ne (dig "metadata" "annotations" "worldkeep/certificate-names" "" $kept) $names)
      (ne (dig "data" "ca.crt" "" $kept) (b64enc $ca.Cert)) }}
  {{- $addresses := list }}
  {{- $hosts := list }}
  {{- range splitList "," $names }}
    {{- if regexMatch "^[0-9.]+$|:" . }}{{ $addresses = append $addresses . }}{{ else }}{{ $hosts = append $hosts . }}{{ end }}
  {{- end }}
  {{- $made := genSignedCert "worldkeep" $addresses $hosts $days $ca }}
  {{- $data = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $made.Cert) "tls.key" (b64enc $made.Key) }}
{{- end }}
---
# No pod mounts this one.
apiVersion: v1
kind: Secret
metadata:
  {{- include "worldkeep.metadata" (list . "ca") | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
type: kubernetes.io/tls
data:
  tls.crt: {{ b64enc $ca.Cert }}
  tls.key: {{ b64enc $ca.Key }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "worldkeep.metadata" (list . "tls") | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
    worldkeep/certificate-names: {{ quote $names }}
type: kubernetes.io/tls
data:
  {{- toYaml $data | nindent 2 }}
{{- end }}
