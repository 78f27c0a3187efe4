# docs/kubernetes.md explains these. An unknown key is an error.

image:
  repository: worldkeep
  # The chart's appVersion, if empty.
  tag: ""
  # sha256:..., which replaces the tag.
  digest: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# The maps that have shards of their own, by the names that they are imported under. The pool serves any other.
#   maps:
#     PEI: {shards: 4}
#     demo:
#       shards: 1
#       autoscaling: {maxShards: 3, cpuPercent: 70}
# Each may also override the keys of `shard`.
maps: {}

# The shards that serve instances, and maps with no shards of their own. It takes what a map takes.
pool:
  shards: 1

# What all shards have in common. Like `gateway`, `persistence` and `power`, it also takes `args` (more flags),
# `env`, and any key of `pods`.
shard:
  resources:
    requests: {cpu: 500m, memory: 512Mi}
    limits: {memory: 2Gi}

gateway:
  replicas: 2
  resources:
    requests: {cpu: 500m, memory: 512Mi}
    limits: {memory: 2Gi}
  service:
    type: ClusterIP
    port: 7400
    annotations: {}
    # A player's requests must stay on one gateway, and a browser opens several connections.
    sessionAffinity: ClientIP
    # Local lets the affinity see clients' own addresses. It has no effect on a ClusterIP.
    externalTrafficPolicy: Local
    loadBalancerSourceRanges: []
  # A Secret with tls.crt and tls.key, which clients are shown in place of the cluster's certificate.
  publicTlsSecret: ""
  # Sites whose pages may call the gateway.
  allowOrigins: []
  # The studio's keys for player tokens.
  jwks: {url: "", issuer: "", audience: ""}

persistence:
  replicas: 2
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {memory: 2Gi}
  leasePeriod: 3s
  # For ever, if empty.
  ledgerRetention: ""
  maxInstances: 64

power:
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 1Gi}

# Defaults for every pod.
pods:
  annotations: {}
  labels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  # The user and group to run as. 0 names none, for platforms that assign their own.
  user: 10001

postgres:
  # Required.
  host: ""
  port: 5432
  database: worldkeep
  user: worldkeep
  passwordSecret: {name: "", key: password}
  sslMode: verify-full
  # The CA of the server's certificate, unless it is a public one.
  caSecret: {name: "", key: ca.crt}

# Optional. It is used if it has a host.
redis:
  host: ""
  port: 6379
  database: 0
  user: ""
  passwordSecret: {name: "", key: password}
  tls: true

# More roots to trust, beside the image's: for a Redis, a JWKS or a collector with a private CA.
trustedCaSecret: {name: "", key: ca.crt}

# The secret that signs tokens, as the key `secret` of a Secret.
secret:
  # If empty, the chart makes RELEASE-secret once, and keeps it.
  existingSecret: ""
  # Another whose tokens are accepted too, during a rotation.
  previousSecret: ""

tls:
  # A Secret with ca.crt, tls.key, and a tls.crt for the name `worldkeep`. If empty, the chart makes a CA and
  # RELEASE-tls once, and keeps them.
  existingSecret: ""
  # More host names and addresses for the certificate that the chart makes.
  names: []

log:
  filter: info,sqlx=warn
  format: json

telemetry:
  # An OTLP collector's gRPC URL.
  otlpEndpoint: ""
  # Add `traceRatio`, from 0 to 1, to change the share of actions that are traced.
  # These two need the Prometheus Operator.
  podMonitor: false
  # Give it as --set-file telemetry.rules=deploy/observability/alerts.yml
  rules: ""
  # The labels by which your Prometheus selects both.
  labels: {}

networkPolicy:
  enabled: true
  # Peers that may reach the gateway. Anyone, if empty.
  gatewayFrom: []
  # Peers that may read metrics. Nobody, if empty.
  metricsFrom:
    - namespaceSelector: {}
  # If it has any rules, pods can reach only these, each other and DNS.
  egress: []

# How many pods of one map, or of one service, a drain of nodes may take at once. 0 makes no budgets.
maxUnavailable: 1

# That of the pods' first addresses: IPv4 or IPv6.
ipFamily: IPv4
