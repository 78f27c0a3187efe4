# shellcheck shell=bash disable=SC2154
# What docs/compose.md promises, beyond a world that goes on.

# said TEXT...: the last quiet command said each.
said() {
  local text
  for text; do grep -qF -- "$text" "$scratch/said" || fail "expected to see: $text"; done
}

# refused TEXT COMMAND...: it fails, and says why.
refused() {
  if quietly "${@:2}"; then fail "this should have failed: ${*:2}"; fi
  said "$1"
}

# reads SERVICE FILES: those are all that it can read of the keys, and it is not root.
reads() {
  local container found
  container=$(containers "$1" | head -n 1)
  [ "$(docker exec "$container" id -u)" != 0 ] || fail "$1 runs as root"
  found=$(docker exec "$container" sh -c 'find /keys /authority -type f -readable -printf "%P\n" 2>/dev/null | sort' | xargs)
  [ "$found" = "ca.pem cert.pem $2" ] || fail "$1 can read: $found"
}

check_confinement() {
  local published postgres redis
  published=$(for container in $(containers); do docker port "$container"; done)
  [ "$published" = "7400/tcp -> 127.0.0.1:$GATEWAY_PORT" ] || fail "these ports are published: $published"

  reads shard "services/key.pem services/secret"
  reads power "services/key.pem services/secret"
  reads gateway "redis/key.pem redis/password services/key.pem services/secret"
  reads persistence "postgres/key.pem postgres/password redis/key.pem redis/password services/key.pem services/secret"
  reads postgres "postgres/key.pem postgres/password"
  reads redis "redis/key.pem redis/password"

  postgres=$(containers postgres) redis=$(containers redis)
  refused "no encryption" docker exec "$postgres" psql -w "host=postgres user=worldkeep sslmode=disable"
  refused "password authentication failed" docker exec "$postgres" psql "host=postgres user=worldkeep password=wrong"
  quietly docker exec "$redis" redis-cli --tls --cacert /keys/ca.pem ping
  said NOAUTH
  # The services would run without Redis, so nothing else shows that they reach it.
  eventually "the gateway is listed in Redis" is_listed_in_redis

  quietly curl --fail --silent --show-error --cacert ca.pem "https://localhost:$GATEWAY_PORT/"
  said "<title>"
}

is_listed_in_redis() {
  # shellcheck disable=SC2016
  [ "$(docker exec "$(containers redis)" sh -c \
    'REDISCLI_AUTH=$(cat /keys/redis/password) redis-cli --tls --cacert /keys/ca.pem exists worldkeep:gateways')" = 1 ]
}

check_grpcurl() {
  local target
  manual grpcurl
  said worldkeep.v1.WorldService '"name": "demo"' '"objects"' worldkeep.internal.v1.PersistenceService '"status": {' \
    '"power": {' SERVING
  refused Unauthenticated grpcurl -cacert ca.pem "localhost:$GATEWAY_PORT" worldkeep.v1.WorldService/ListMaps
  for target in persistence:7401 shard:7402 power:7403; do
    refused Unauthenticated docker compose run --rm grpcurl "$target" list
  done
}

# check_draining SHARDS: scales down. The shards that go must end by themselves, having given up their leases.
check_draining() {
  local container followers=() since=$EPOCHSECONDS before gone
  before=$(containers shard)
  for container in $before; do
    command docker logs --follow --since "$since" "$container" >"$scratch/log.$container" 2>&1 &
    followers+=($!)
  done
  manual Scale "s/shard=4/shard=$1/"
  kill "${followers[@]}" 2>/dev/null || true
  [ "$(containers shard | grep -cFx "$before")" = "$1" ] || fail "scaling replaced a shard that was to stay"
  gone=$(grep -vFx "$(containers shard)" <<<"$before")
  for container in $gone; do
    cp "$scratch/log.$container" "$scratch/said"
    said draining
    if grep -q "will expire" "$scratch/said"; then fail "shard $container left its lease to expire"; fi
    [ "$(docker events --since "$since" --until "$((EPOCHSECONDS + 1))" --filter "container=$container" \
      --filter event=die --format '{{.Actor.Attributes.exitCode}}')" = 0 ] || fail "shard $container did not end by itself"
  done
}

# prometheus_says PATH FILTER
prometheus_says() {
  quietly curl --fail --silent --show-error "http://127.0.0.1:$PROMETHEUS_PORT/api/v1/$1" &&
    jq -e "$2" "$scratch/said" >/dev/null
}

# Debian has no collector, Jaeger or Grafana, so Compose only validates those services.
check_observability() {
  quietly docker compose --profile observability --profile tools config
  quietly docker compose --profile observability up -d --no-deps prometheus
  eventually "Prometheus scrapes every container" prometheus_says targets '
    [.data.activeTargets[] | select(.health == "up") | .labels.service] | sort
    == ["gateway", "persistence", "power", "shard", "shard", "shard"]'
  eventually "Prometheus counts actions" prometheus_says 'query?query=sum(worldkeep_shard_actions_total)' \
    '.data.result[0].value[1] // "0" | tonumber > 0'
  eventually "Prometheus evaluates the alerts" prometheus_says rules \
    '[.data.groups[].rules[].health] | unique == ["ok"]'
  docker rm --force "$(containers prometheus)" >/dev/null
}

passwords() { docker exec "$(containers persistence)" sha256sum /keys/postgres/password /keys/redis/password; }

# The bots keep their token and their CA certificate throughout.
check_new_secrets() {
  local before
  before=$(passwords)
  blocks "Opening the gateway" sh | grep GATEWAY_NAMES | sh
  manual "Volumes and secrets"
  if passwords | grep -Fx "$before"; then fail "a password is as it was"; fi
  eventually "the gateway is listed in Redis" is_listed_in_redis
  quietly grpcurl -cacert ca.pem -authority play.example.com "localhost:$GATEWAY_PORT" list
  quietly docker compose logs demo
  said "has a map already"
}
