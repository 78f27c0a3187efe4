# What the services of docker-compose.yml, and those that you add, extend. Compose 1 cannot extend a service that
# has `depends_on`, so none of these has.

services:
  confined:
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    tmpfs:
      - /tmp
    logging:
      driver: json-file
      options: {max-size: 20m, max-file: "5"}

  configured:
    extends: {service: confined}
    volumes:
      - ./:/etc/worldkeep:ro
      - keys:/keys:ro

  server:
    extends: {service: configured}
    restart: unless-stopped

  command:
    extends: {service: configured}
    image: ${WORLDKEEP_IMAGE:-worldkeep:local}
    environment:
      WORLDKEEP_CONFIG: /etc/worldkeep/worldkeep.toml

  service:
    extends: {service: command}
    restart: unless-stopped
    environment:
      WORLDKEEP_OTLP_ENDPOINT: ${OTLP_ENDPOINT:-}
      # The collector is checked against the system's roots, so the cluster's CA joins them.
      SSL_CERT_FILE: /keys/ca.pem
      SSL_CERT_DIR: /etc/ssl/certs
    ulimits:
      nofile: {soft: 16384, hard: 16384}
    healthcheck:
      interval: 5s
      timeout: 5s
      start_period: 5m

  shard:
    extends: {service: service}
    # Docker resolves a container's host name to that container alone, whatever its address becomes.
    entrypoint: [sh, -c, 'exec worldkeep shard --advertise "$$HOSTNAME:7402"']
    # A shard takes up to 15 s to hand its regions over and commit.
    stop_grace_period: 20s
    healthcheck:
      test: [CMD, worldkeep, health, --addr, "127.0.0.1:7402"]
    networks:
      default:
        # Prometheus finds the shards of every map under this name.
        aliases: [shard]
