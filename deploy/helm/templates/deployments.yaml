{{- range $suffix, $workload := include "worldkeep.workloads" . | fromJson }}
{{- $values := $workload.values }}
{{- $behindService := has $workload.command (list "gateway" "persistence") }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "worldkeep.metadata" (list $ $suffix) | nindent 2 }}
    {{- omit $workload.selector "app.kubernetes.io/name" "app.kubernetes.io/instance" | toYaml | nindent 4 }}
  {{- with $workload.map }}
  annotations:
    worldkeep/map: {{ quote . }}
  {{- end }}
spec:
  {{- if not $values.autoscaling }}
  replicas: {{ int $workload.replicas }}
  {{- else }}
  {{- /* Leaving the count out of an upgrade would reset it to 1. */}}
  {{- with lookup "apps/v1" "Deployment" $.Release.Namespace (printf "%s-%s" $.Release.Name $suffix) }}
  replicas: {{ max .spec.replicas $workload.replicas }}
  {{- end }}
  {{- end }}
  # A pod stops only once its replacement has been ready for a while.
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  minReadySeconds: 5
  revisionHistoryLimit: 3
  selector:
    matchLabels:
      {{- toYaml $workload.selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (dict) $workload.selector ($values.labels | default dict) | toYaml | nindent 8 }}
      {{- $annotations := deepCopy ($values.annotations | default dict) }}
      {{- if and (eq $suffix "gateway") (not $.Values.tls.existingSecret) }}
      {{- /* New names mean a new certificate, which only the gateway's clients need. */}}
      {{- $_ := set $annotations "worldkeep/certificate-names" (include "worldkeep.certificateNames" $) }}
      {{- end }}
      {{- with $annotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      # They would be variables that start with WORLDKEEP_, like the settings.
      enableServiceLinks: false
      # A shard takes up to 15 s to hand its regions over and commit.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        {{- with int64 $values.user }}
        runAsUser: {{ . }}
        runAsGroup: {{ . }}
        fsGroup: {{ . }}
        {{- end }}
        seccompProfile: {type: RuntimeDefault}
      {{- with $.Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $key := list "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with get $values $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- toYaml $workload.selector | nindent 14 }}
        {{- end }}
      containers:
        - name: {{ $workload.command }}
          {{- with $.Values.image }}
          {{- $version := ternary (printf "@%s" .digest) (printf ":%s" (.tag | default $.Chart.AppVersion)) (ne .digest "") }}
          image: {{ print .repository $version | quote }}
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          args:
            {{- include "worldkeep.args" (list $ $workload) | nindent 12 }}
          env:
            {{- include "worldkeep.env" (list $ $workload) | nindent 12 }}
          ports:
            - {name: grpc, containerPort: {{ int $workload.port }}}
            - {name: metrics, containerPort: 7409}
          startupProbe:
            httpGet: {path: /healthz, port: metrics, scheme: HTTPS}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /readyz, port: metrics, scheme: HTTPS}
            periodSeconds: 3
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: metrics, scheme: HTTPS}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          {{- if $behindService }}
          # It serves on until the Service has stopped sending it callers, so that those who reconnect find another.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          {{- end }}
          resources:
            {{- toYaml ($values.resources | default dict) | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: secrets, mountPath: /etc/worldkeep, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: secrets
          projected:
            defaultMode: 288 # 0440
            sources:
              {{- include "worldkeep.files" (list $ $workload) | trim | nindent 14 }}
        # For the commands that an operator runs in a pod. The services write no files.
        - name: tmp
          emptyDir: {sizeLimit: 2Gi}
{{- end }}
