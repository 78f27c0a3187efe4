# A whole cluster on one machine. docs/compose.md is its manual, and deploy/compose/worldkeep.toml has its settings.
#
# A container reads a folder of the volume `keys` by being in its group: 10001 for the services' folder, 10002 for
# Postgres's, 10003 for Redis's and 10004 for the collector's.

x-after-keys: &after-keys
  keys: {condition: service_completed_successfully}

x-after-persistence: &after-persistence
  persistence: {condition: service_healthy}

services:
  # Makes the secrets that are missing, and ends. No other container mounts the CA's key.
  keys:
    extends: {file: deploy/compose/common.yml, service: confined}
    image: ${WORLDKEEP_IMAGE:-worldkeep:local}
    build:
      context: .
      dockerfile: deploy/Dockerfile
      args:
        RUST_IMAGE: ${RUST_IMAGE:-rust:1.95-bookworm}
        RUNTIME_IMAGE: ${RUNTIME_IMAGE:-debian:bookworm-slim}
    entrypoint: [sh, /etc/worldkeep/keys.sh]
    environment:
      GATEWAY_NAMES: ${GATEWAY_NAMES:-}
    user: "0:0"
    cap_add: [CHOWN]
    network_mode: none
    volumes:
      - ./deploy/compose:/etc/worldkeep:ro
      - authority:/authority
      - keys:/keys

  postgres:
    extends: {file: deploy/compose/common.yml, service: server}
    image: ${POSTGRES_IMAGE:-postgres:17-bookworm}
    entrypoint: [sh, /etc/worldkeep/postgres.sh]
    environment:
      # Its socket, for psql and pg_dump.
      PGHOST: /tmp
    user: postgres
    group_add: ["10002"]
    volumes:
      - world:/var/lib/postgresql/data
    shm_size: 256m
    stop_signal: SIGINT
    stop_grace_period: 2m
    healthcheck:
      test: [CMD, pg_isready, --quiet, --host, 127.0.0.1, --username, worldkeep]
      interval: 3s
      start_period: 5m
    depends_on: *after-keys

  redis:
    extends: {file: deploy/compose/common.yml, service: server}
    image: ${REDIS_IMAGE:-redis:7.4-bookworm}
    entrypoint: [sh, /etc/worldkeep/redis.sh]
    user: redis
    group_add: ["10003"]
    # In place of the image's volume: Redis holds only what may be lost.
    tmpfs:
      - /data
    healthcheck:
      test:
        - CMD-SHELL
        - REDISCLI_AUTH=$$(cat /keys/redis/password) redis-cli --tls --cacert /keys/ca.pem ping | grep -q PONG
      interval: 5s
      start_period: 1m
    depends_on: *after-keys

  persistence:
    extends: {file: deploy/compose/common.yml, service: service}
    command: [persistence]
    group_add: ["10002", "10003"]
    healthcheck:
      test: [CMD, worldkeep, health, --addr, "127.0.0.1:7401"]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}

  gateway:
    extends: {file: deploy/compose/common.yml, service: service}
    command: [gateway]
    group_add: ["10003"]
    ports:
      - ${GATEWAY_BIND:-127.0.0.1}:${GATEWAY_PORT:-7400}:7400
    healthcheck:
      test: [CMD, worldkeep, health, --addr, "127.0.0.1:7400"]
    depends_on: *after-persistence

  # The pool, which serves instances and every map that has no shards of its own.
  shard:
    extends: {file: deploy/compose/common.yml, service: shard}
    deploy:
      replicas: ${SHARDS:-2}
    depends_on: *after-persistence

  power:
    extends: {file: deploy/compose/common.yml, service: service}
    entrypoint: [sh, -c, 'exec worldkeep power --advertise "$$HOSTNAME:7403"']
    healthcheck:
      test: [CMD, worldkeep, health, --addr, "127.0.0.1:7403"]
    depends_on:
      <<: *after-persistence
      # `up --wait` takes a container's end for a failure, unless a service waits for that end.
      demo: {condition: service_completed_successfully}

  # Imports the demo if the world has no map, and ends.
  demo:
    extends: {file: deploy/compose/common.yml, service: command}
    entrypoint: [sh, /etc/worldkeep/demo.sh]
    depends_on:
      gateway: {condition: service_healthy}

  # Tools, for `docker compose run --rm`.

  cli:
    extends: {file: deploy/compose/common.yml, service: command}
    profiles: [tools]

  grpcurl:
    extends: {file: deploy/compose/common.yml, service: confined}
    profiles: [tools]
    image: ${GRPCURL_IMAGE:-fullstorydev/grpcurl:v1.9.3}
    entrypoint: [/bin/grpcurl, -cacert, /keys/ca.pem, -authority, worldkeep]
    volumes:
      - keys:/keys:ro

  # The profile `observability`. Its pages have no login, so they are published on loopback only.

  collector:
    extends: {file: deploy/compose/common.yml, service: server}
    profiles: [observability]
    image: ${COLLECTOR_IMAGE:-otel/opentelemetry-collector:0.128.0}
    command: [--config, /etc/worldkeep/observability/collector.yml]
    group_add: ["10004"]
    depends_on: *after-keys

  jaeger:
    extends: {file: deploy/compose/common.yml, service: confined}
    profiles: [observability]
    image: ${JAEGER_IMAGE:-jaegertracing/jaeger:2.5.0}
    restart: unless-stopped
    environment:
      JAEGER_LISTEN_HOST: 0.0.0.0
    ports:
      - 127.0.0.1:${JAEGER_PORT:-16686}:16686

  prometheus:
    extends: {file: deploy/compose/common.yml, service: server}
    profiles: [observability]
    image: ${PROMETHEUS_IMAGE:-prom/prometheus:v3.5.0}
    command: [--config.file=/etc/worldkeep/observability/prometheus.yml, --storage.tsdb.path=/prometheus]
    volumes:
      - ./deploy/observability:/etc/observability:ro
      - metrics:/prometheus
    ports:
      - 127.0.0.1:${PROMETHEUS_PORT:-9090}:9090
    depends_on: *after-keys

  grafana:
    extends: {file: deploy/compose/common.yml, service: confined}
    profiles: [observability]
    image: ${GRAFANA_IMAGE:-grafana/grafana:12.0.2}
    restart: unless-stopped
    # It keeps its own database in the container, and fills it from the files below.
    read_only: false
    environment:
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/observability/dashboard.json
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
    volumes:
      - ./deploy/observability:/etc/observability:ro
      - ./deploy/compose/observability/grafana-dashboards.yml:/etc/grafana/provisioning/dashboards/worldkeep.yml:ro
      - ./deploy/compose/observability/grafana-sources.yml:/etc/grafana/provisioning/datasources/worldkeep.yml:ro
    ports:
      - 127.0.0.1:${GRAFANA_PORT:-3000}:3000

volumes:
  world:
  authority:
  keys:
  metrics:
